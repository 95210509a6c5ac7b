/* What the files of the Python module share. motekey/_native.pyi describes the module. */
#ifndef GW_BINDING_H
#define GW_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/bytes.h"

/* An "O&" converter from bytes to an mk_span, which lasts as long as the object. */
int gw_as_span(PyObject *object, void *span);

PyObject *gw_bytes(mk_span span);

/* None when `span.data` is NULL. */
PyObject *gw_optional_bytes(mk_span span);

/* Raises Refused(status) and gives NULL. */
PyObject *gw_refuse(motekey_status status);

/* The same with a second argument, which names what was refused. */
PyObject *gw_refuse_item(motekey_status status, long item);

/* The list of `function` applied to each item of the list `batch`. */
PyObject *gw_map(PyObject *batch, PyObject *(*function)(PyObject *));

/* Each adds its types and functions to the module; negative on failure. */
int gw_bind_refused(PyObject *module, const char *name);
int gw_bind_datagrams(PyObject *module);
int gw_bind_files(PyObject *module);
int gw_bind_handshake(PyObject *module);
int gw_bind_secrets(PyObject *module);

#endif
