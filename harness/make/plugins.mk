# Each impls/NAME/build.mk adds its library to PLUGINS and sets PLUGIN_CFLAGS and PLUGIN_LIBS for it.

PLUGINS :=
# What is built here runs only when it is named.
FRAMEWORK_DIR := $(PLUGIN_DIR)/frameworks
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
COMPILE_PLUGIN = $(CC) $(COMMON_FLAGS) -Iimpls -fPIC -fvisibility=hidden $(PLUGIN_CFLAGS) -MMD -MP
LINK_PLUGIN = $(CC) $(COMMON_FLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) $(PLUGIN_LIBS) -lm

include $(wildcard impls/*/build.mk)

plugins: $(PLUGINS)

$(BUILD)/obj/impls/%.o: impls/%.c $(FLAGS_STAMP)
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(COMPILE_PLUGIN) -c $< -o $@

$(BUILD)/%.so:
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(LINK_PLUGIN)
