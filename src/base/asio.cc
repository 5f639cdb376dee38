// Compiles Asio's non-template parts once, for the whole program.
#include <boost/asio/impl/src.hpp>
