// Routes operator new through mimalloc.
#include <mimalloc-new-delete.h>
