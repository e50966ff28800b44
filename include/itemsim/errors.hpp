#pragma once

#include <stdexcept>

namespace itemsim {

/// The base of everything that itemsim throws, std::bad_alloc apart.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An option is out of range, or cannot be honoured together with the others.
struct OptionError : Error {
  using Error::Error;
};

/// A file or a matrix is malformed or ambiguous.
struct InputError : Error {
  using Error::Error;
};

/// The system refused to open, read or write a file.
struct FileError : Error {
  using Error::Error;
};

/// The work does not fit in host memory, device memory or the given budget.
struct MemoryError : Error {
  using Error::Error;
};

/// There is no usable GPU, or a CUDA call failed.
struct DeviceError : Error {
  using Error::Error;
};

/// The observer asked to stop.
struct Interrupted : Error {
  Interrupted() : Error("interrupted") {}
};

}  // namespace itemsim
