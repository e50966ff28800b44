# Short ways into CMake. On Debian and Ubuntu they install the packages that are missing.
BUILD ?= build
JOBS ?= $(shell nproc)
ITEMSIM := $(BUILD)/itemsim
DEMO := $(BUILD)/demo
PACKAGES := g++ cmake ninja-build libarchive-dev libcli11-dev libfmt-dev libhwy-dev rapidjson-dev zlib1g-dev
TEST_PACKAGES := acl libgmock-dev libgtest-dev redis-server

.PHONY: all demo test clean

all:
	cmake/install-packages $(PACKAGES)
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target itemsim_cli

demo: all
	mkdir -p $(DEMO)
	$(ITEMSIM) generate -o $(DEMO)/log.csv
	$(ITEMSIM) split $(DEMO)/log.csv --train $(DEMO)/train.csv --test $(DEMO)/test.csv
	$(ITEMSIM) similarity $(DEMO)/train.csv -o $(DEMO)/neighbors.json
	$(ITEMSIM) lookup $(DEMO)/neighbors.json 1
	$(ITEMSIM) evaluate $(DEMO)/train.csv $(DEMO)/test.csv --neighbors $(DEMO)/neighbors.json

test:
	cmake/install-packages $(PACKAGES) $(TEST_PACKAGES)
	cmake -S . -B $(BUILD) -G Ninja -DITEMSIM_TESTS=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

clean:
	rm -rf $(BUILD)
