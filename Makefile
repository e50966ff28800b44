# Short ways into CMake. On Debian and Ubuntu they install the packages that are missing.
# They compile only for the GPUs of this machine.
BUILD ?= build
JOBS ?= $(shell nproc)
ITEMSIM := $(BUILD)/itemsim
DEMO := $(BUILD)/demo
CONFIGURE := cmake -S . -B $(BUILD) -G Ninja -DITEMSIM_ALL_GPUS=OFF \
  -DITEMSIM_PRECOMPILE=$(if $(CMAKE_CXX_COMPILER_LAUNCHER),OFF,ON)
PACKAGES := g++:12 cmake:3.25 ninja-build libarchive-dev libcli11-dev:2.1 libdeflate-dev libfmt-dev:9 libhwy-dev:1.0 \
  libisal-dev:2.30 rapidjson-dev
TEST_PACKAGES := acl libgmock-dev libgtest-dev redis-server

.PHONY: all demo configure-tests test clean

all:
	cmake/install-packages $(PACKAGES)
	$(CONFIGURE) $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target itemsim_cli

demo: all
	mkdir -p $(DEMO)
	$(ITEMSIM) generate -o $(DEMO)/log.csv
	$(ITEMSIM) split $(DEMO)/log.csv --train $(DEMO)/train.csv --test $(DEMO)/test.csv
	$(ITEMSIM) similarity $(DEMO)/train.csv -o $(DEMO)/neighbors.json
	$(ITEMSIM) lookup $(DEMO)/neighbors.json 1
	$(ITEMSIM) evaluate $(DEMO)/train.csv $(DEMO)/test.csv --neighbors $(DEMO)/neighbors.json

configure-tests:
	cmake/install-packages $(PACKAGES) $(TEST_PACKAGES)
	$(CONFIGURE) -DITEMSIM_TESTS=ON $(CMAKE_FLAGS)

test: configure-tests
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

clean:
	rm -rf $(BUILD)
