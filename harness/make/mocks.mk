# What the tests of timing and of the workers load. A preloaded library cannot be instrumented.

MOCKS := $(addprefix $(BUILD)/tests/,scripted.so team.so framework.so allocator.so one_sum.so hoard.so)
MOCKS += $(addprefix $(BUILD)/tests/,paths.so assembly.so)
MOCKS += $(BUILD)/tests/approximate.so

$(FAULTY_OBJ)/mock_%.o: harness/tests/mock/%.c $(FLAGS_STAMP)
	$(call compile_faulty,-Iharness $(MOCK_FLAGS))

$(BUILD)/tests/team.so $(FAULTY_OBJ)/mock_team.o: private MOCK_FLAGS = -fopenmp -pthread
$(filter-out %/allocator.so %/one_sum.so %/approximate.so,$(MOCKS)): $(FAULTY_OBJ)/naive.o

$(MOCKS): $(BUILD)/tests/%.so: $(FAULTY_OBJ)/mock_%.o
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CC) $(FAULTY_FLAGS) $(MOCK_FLAGS) $(LDFLAGS) -shared -o $@ $^ -lm

test: $(MOCKS)
