"""The exceptions."""


class Error(Exception):
    """The base of itemsim's exceptions."""


class OptionError(Error, ValueError):
    """An option is out of range, or cannot be honoured together with the others."""


class InputError(Error, ValueError):
    """A file, a table or a matrix is malformed or ambiguous."""


class FileError(Error, OSError):
    """The system refused to open, read or write a file."""


class OutOfMemoryError(Error, MemoryError):
    """The work does not fit in memory."""


class DeviceMemoryError(OutOfMemoryError):
    """The work does not fit in the GPU's free memory, or in `gpu_memory`."""


class DeviceError(Error, RuntimeError):
    """There is no usable GPU, or a CUDA call failed."""


class Warning(UserWarning):
    """Rows were lost, ids matched nothing, or the work will take very long. The call goes on."""
