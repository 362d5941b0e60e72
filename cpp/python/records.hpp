// The named tuples of _backend/protocol.py, which cross the binding field by field, by name.
#pragma once

#include "bridge.hpp"

// A string that is made once, since a small fit would notice making thirty of them.
#define RANKFOLD_NAME(text)                                         \
  ([] {                                                             \
    static PyObject* const name = PyUnicode_InternFromString(text); \
    return py::handle(name);                                        \
  }())

namespace rankfold::python {

inline py::handle protocol;  // the module, kept for the life of the process

inline bool is_record(py::handle object, py::handle type_name) {
  return py::isinstance(object, protocol.attr(type_name));
}

inline py::object record(py::handle type_name, const py::dict& fields) {
  return call_with(protocol.attr(type_name), py::tuple(), fields);
}

RunningMoments moments_from(py::handle record);
py::object record_of(RunningMoments moments);

}  // namespace rankfold::python
