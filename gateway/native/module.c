#include "binding.h"

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "motekey._native",
    .m_doc = "CoAP, EDHOC and OSCORE for the gateway.",
    .m_size = -1,
};

PyMODINIT_FUNC PyInit__native(void) /* NOLINT(readability-identifier-naming): Python's rule */
{
    PyObject *module = PyModule_Create(&definition);
    if (module == NULL || gw_bind_refused(module, "motekey._native.Refused") < 0 ||
        gw_bind_datagrams(module) < 0 || gw_bind_handshake(module) < 0 ||
        gw_bind_secrets(module) < 0 || gw_bind_files(module) < 0) {
        Py_XDECREF(module);
        return NULL;
    }
    return module;
}
