/* Keys that are exported from a session. */
#include "binding.h"

#include "secrets.h"
#include "session/exports.h"

static int as_secrets(PyObject *object, void *secrets)
{
    mk_span stored;
    if (!gw_as_span(object, &stored)) {
        return 0;
    }
    const gw_secrets *view = gw_secrets_view(stored);
    if (view == NULL) {
        gw_refuse(MOTEKEY_ERR_MALFORMED);
        return 0;
    }
    *(const gw_secrets **)secrets = view;
    return 1;
}

static PyObject *oscore_master(PyObject *Py_UNUSED(module), PyObject *stored)
{
    const gw_secrets *secrets = NULL;
    uint8_t secret[MK_MASTER_SECRET_BYTES];
    uint8_t salt[MK_MASTER_SALT_BYTES];
    if (!as_secrets(stored, (void *)&secrets)) {
        return NULL;
    }
    gw_secrets_master(secrets, secret, salt);
    PyObject *result =
        Py_BuildValue("y#y#y#y#", secrets->recipient_id + 1, (Py_ssize_t)secrets->recipient_id[0],
                      secrets->sender_id + 1, (Py_ssize_t)secrets->sender_id[0], secret,
                      (Py_ssize_t)sizeof secret, salt, (Py_ssize_t)sizeof salt);
    mk_wipe(secret, sizeof secret);
    mk_wipe(salt, sizeof salt);
    return result;
}

static PyObject *stream_key(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const gw_secrets *secrets = NULL;
    uint8_t direction = 0;
    uint8_t length = 0;
    unsigned int stream = 0;
    uint8_t key[UINT8_MAX];
    if (!PyArg_ParseTuple(arguments, "O&bIb", as_secrets, &secrets, &direction, &stream, &length)) {
        return NULL;
    }
    mk_hmac_key exporter;
    gw_secrets_exporter(secrets, &exporter);
    const motekey_status status = mk_export_stream_key(&exporter, direction, stream, key, length);
    mk_wipe(&exporter, sizeof exporter);
    PyObject *result = status == MOTEKEY_OK ? gw_bytes(mk_span_of(key, length)) : gw_refuse(status);
    mk_wipe(key, sizeof key);
    return result;
}

static PyObject *session_name(PyObject *Py_UNUSED(module), PyObject *stored)
{
    const gw_secrets *secrets = NULL;
    uint8_t name[MK_EPOCH_BYTES];
    if (!as_secrets(stored, (void *)&secrets)) {
        return NULL;
    }
    mk_hmac_key exporter;
    gw_secrets_exporter(secrets, &exporter);
    mk_export_epoch(&exporter, name);
    mk_wipe(&exporter, sizeof exporter);
    return gw_bytes(mk_span_of(name, sizeof name));
}

int gw_bind_secrets(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"oscore_master", oscore_master, METH_O, NULL},
        {"session_name", session_name, METH_O, NULL},
        {"stream_key", stream_key, METH_VARARGS, NULL},
        {NULL, NULL, 0, NULL},
    };
    return PyModule_AddFunctions(module, functions);
}
