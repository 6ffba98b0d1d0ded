/* Preloaded into a command and its children, git included: counts the calls that change files under one folder, and
   makes the Nth go wrong. They share the plan through a mapped file, whose layout processes.py repeats. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { NONE, CRASH, ERROR, FULL, CALLS = 16384 };

static struct plan {
    int count, at, fault, command, with_children;
    char under[1004], calls[CALLS][128];
} *plan;

static void die(int unused) { kill(plan->with_children ? -plan->command : plan->command, SIGKILL); }

/* Python's faulthandler takes this signal first, and writes down where the command was. */
static void crash(void) {
    getpid() == plan->command ? raise(SIGPROF) : kill(plan->command, SIGPROF);
    raise(SIGKILL);
}

__attribute__((constructor)) void arm(void) {
    const char *path = getenv("CRASH_PLAN");
    int file = path ? open(path, O_RDWR) : -1;
    if (file < 0) return;
    plan = mmap(0, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (getpid() == plan->command) signal(SIGPROF, die);
}

static int fault_of(const char *call, int file, const char *name) {
    char link[32], path[4096] = "";
    if (!plan) return NONE;
    if (!name || *name != '/') {
        snprintf(link, sizeof link, file == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d", file);
        if (readlink(link, path, 2048) < 0) return NONE;
        if (name) strcat(path, "/");
    }
    if (name) strncat(path, name, 2000);
    size_t prefix = strlen(plan->under);
    if (strncmp(path, plan->under, prefix)) return NONE;
    int n = __atomic_add_fetch(&plan->count, 1, __ATOMIC_SEQ_CST);
    if (n <= CALLS) snprintf(plan->calls[n - 1], 128, "%s %s", call, path + prefix);
    int stays_full = plan->fault == FULL && plan->at && n > plan->at && !strcmp(call, "write");
    return n == plan->at || stays_full ? plan->fault : NONE;
}

/* `part` is what gets through of a call that is cut short. */
#define WRAP(type, name, parameters, arguments, call, file, path, part) \
    type name parameters {                                              \
        static type(*real) parameters;                                  \
        if (!real) real = dlsym(RTLD_NEXT, #name);                      \
        int fault = fault_of(call, file, path);                         \
        if (fault == NONE) return real arguments;                       \
        if (fault != FULL) part;                                        \
        if (fault == CRASH) crash();                                    \
        errno = fault == FULL ? ENOSPC : EIO;                           \
        return -1;                                                      \
    }
typedef const char *text;
typedef const void *bytes;

WRAP(ssize_t, write, (int f, bytes b, size_t n), (f, b, n), "write", f, 0, real(f, b, n / 2))
WRAP(ssize_t, pwrite, (int f, bytes b, size_t n, off_t o), (f, b, n, o), "write", f, 0, real(f, b, n / 2, o))
WRAP(ssize_t, pwrite64, (int f, bytes b, size_t n, off64_t o), (f, b, n, o), "write", f, 0, real(f, b, n / 2, o))
WRAP(ssize_t, writev, (int f, const struct iovec *v, int n), (f, v, n), "write", f, 0, real(f, v, n / 2))
WRAP(int, fsync, (int f), (f), "fsync", f, 0, (void)0)
WRAP(int, fdatasync, (int f), (f), "fsync", f, 0, (void)0)
WRAP(int, ftruncate, (int f, off_t n), (f, n), "truncate", f, 0, (void)0)
WRAP(int, ftruncate64, (int f, off64_t n), (f, n), "truncate", f, 0, (void)0)
WRAP(int, rename, (text a, text b), (a, b), "rename", AT_FDCWD, b, (void)0)
WRAP(int, renameat, (int d, text a, int e, text b), (d, a, e, b), "rename", e, b, (void)0)
WRAP(int, renameat2, (int d, text a, int e, text b, unsigned x), (d, a, e, b, x), "rename", e, b, (void)0)
WRAP(int, link, (text a, text b), (a, b), "rename", AT_FDCWD, b, (void)0)
WRAP(int, unlink, (text a), (a), "unlink", AT_FDCWD, a, (void)0)
