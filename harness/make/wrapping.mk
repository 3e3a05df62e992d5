# The plugins of the tests of wrapped libraries, which are made with rnnbench_glue.h.

WRAPPED := $(BUILD)/tests/wrapped.so

$(WRAPPED): $(BUILD)/tests/%.so: $(FAULTY_OBJ)/mock_%.o
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CC) $(FAULTY_FLAGS) $(LDFLAGS) -shared -o $@ $^ -lm

test: $(WRAPPED)
