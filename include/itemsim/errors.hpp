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

/// The work does not fit in memory.
struct MemoryError : Error {
  using Error::Error;
};

/// The work does not fit in the GPU's free memory, or in the given budget.
struct DeviceMemoryError : MemoryError {
  using MemoryError::MemoryError;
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
