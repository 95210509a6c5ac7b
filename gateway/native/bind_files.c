/* Looks at a file without asking for its times. */
#include "binding.h"

#include <fcntl.h>
#include <sys/stat.h>
#ifdef STATX_INO
#include <sys/sysmacros.h>
#endif

/* Once a file's times have been read, Linux 6.13 and later rewrite its inode at the next write. */
static PyObject *file_identity(PyObject *Py_UNUSED(module), PyObject *argument)
{
    const char *path = PyBytes_AsString(argument);
    if (path == NULL) {
        return NULL;
    }
#ifdef STATX_INO
    struct statx found;
    if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_SIZE, &found) == 0) {
        const unsigned long long device = makedev(found.stx_dev_major, found.stx_dev_minor);
        return Py_BuildValue("KKK", device, found.stx_ino, found.stx_size);
    }
#endif
    struct stat whole; /* a sandbox may forbid statx */
    if (stat(path, &whole) != 0) {
        return PyErr_SetFromErrno(PyExc_OSError);
    }
    return Py_BuildValue("KKK", (unsigned long long)whole.st_dev, (unsigned long long)whole.st_ino,
                         (unsigned long long)whole.st_size);
}

int gw_bind_files(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"file_identity", file_identity, METH_O, NULL},
        {NULL, NULL, 0, NULL},
    };
    return PyModule_AddFunctions(module, functions);
}
