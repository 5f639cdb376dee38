#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "http/handler.h"

namespace sluice::http {

using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, Executor>;
using Time = std::chrono::steady_clock::time_point;

// What the connections of one I/O thread share. The thread refreshes it about once a second, which
// spares each request a timer and a clock reading.
struct ThreadState {
  Time now;
  std::string date_header;
  bool draining = false;
};

// Serves HTTP/1.1 on one socket, on one thread.
class Connection {
 public:
  Connection(Socket socket, Handler& handler, std::size_t max_body_bytes, const ThreadState& thread)
      : socket_(std::move(socket)),
        handler_(handler),
        max_body_bytes_(max_body_bytes),
        thread_(thread) {}

  // Completes when the connection has ended.
  Task<> Serve();

  // Closes it if it is past its deadline, or between requests while the server drains.
  void CloseIfDue();

 private:
  class Parser;

  // Feeds what has arrived to `parser`. Returns the refusal if it is not acceptable.
  std::optional<Error> Parse(Parser& parser);
  boost::asio::mutable_buffer SpaceToRead(const Parser& parser);
  // Writes what the socket takes at once, and returns the rest.
  std::array<boost::asio::const_buffer, 4> StartSending(const Response& response, bool keep_alive,
                                                        bool with_body);
  Task<bool> FinishSending(std::array<boost::asio::const_buffer, 4> rest);
  Task<> RefuseAndClose(Error refusal);

  Socket socket_;
  Handler& handler_;
  const std::size_t max_body_bytes_;
  const ThreadState& thread_;

  Time deadline_ = Time::max();
  bool idle_ = true;
  std::vector<char> input_;
  std::size_t input_size_ = 0;  // of the bytes at its start that await parsing
  Request request_;
  std::string head_;
};

}  // namespace sluice::http
