# What the tests of profiles and counters load.

PROFILE_MOCKS := $(addprefix $(BUILD)/tests/,profiled.so software_events.so)

$(FAULTY_OBJ)/mock_profiled.o: private MOCK_FLAGS = -g -O2

$(PROFILE_MOCKS): $(BUILD)/tests/%.so: $(FAULTY_OBJ)/mock_%.o
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CC) $(FAULTY_FLAGS) $(filter-out -s,$(LDFLAGS)) -shared -o $@ $^ -ldl -pthread

test: $(PROFILE_MOCKS)
