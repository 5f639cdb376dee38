#include "http/connection.h"

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "base/text.h"
#include "base/units.h"

namespace sluice::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using boost::system::error_code;
using Buffers = std::array<asio::const_buffer, 4>;
using namespace std::chrono_literals;

constexpr std::size_t kMaxHeaderBytes = 64 * kKiB;
constexpr std::size_t kSmallRead = 4 * kKiB;
constexpr std::size_t kLargeRead = 64 * kKiB;
// Longer than the idle limits of common load balancers, so that they are the ones to close.
constexpr auto kIdleTimeout = 650s;
constexpr auto kReadTimeout = 60s;
constexpr auto kWriteStallTimeout = 60s;
constexpr auto kLinger = 3s;

auto Into(error_code& error) {
  return asio::redirect_error(asio::use_awaitable_t<Executor>(), error);
}

void Consume(Buffers& buffers, std::size_t bytes) {
  for (asio::const_buffer& buffer : buffers) {
    const std::size_t taken = std::min(bytes, buffer.size());
    buffer += taken;
    bytes -= taken;
  }
}

}  // namespace

// Beast's parser, filling a Request whose buffers are reused.
class Connection::Parser final : public beast::http::basic_parser<true> {
 public:
  Parser(Request& request, std::size_t max_body_bytes) : request_(request) {
    request.Clear();
    eager(true);
    header_limit(kMaxHeaderBytes);
    body_limit(max_body_bytes);
  }

  // True once, for a client that waits to be told to send its body.
  bool TakeExpectation() {
    return is_header_done() && !std::exchange(answered_expectation_, true) &&
           EqualsIgnoreCase(request_.Header("Expect"), "100-continue");
  }

 private:
  using Text = beast::string_view;

  void on_request_impl(beast::http::verb, Text method, Text target, int, error_code&) override {
    request_.method = method;
    request_.target = target;
  }
  void on_field_impl(beast::http::field, Text name, Text value, error_code&) override {
    request_.AddHeader(name, value);
  }
  std::size_t on_body_impl(Text bytes, error_code&) override {
    request_.body.append(bytes);
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_response_impl(int, Text, int, error_code&) override {}
  void on_trailer_field_impl(beast::http::field, Text, Text, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  Request& request_;
  bool answered_expectation_ = false;
};

Task<> Connection::Serve() {
  error_code error;
  socket_.set_option(asio::ip::tcp::no_delay(true), error);
  socket_.non_blocking(true, error);
  for (bool keep_alive = true; keep_alive;) {
    Parser parser(request_, max_body_bytes_);
    idle_ = true;
    deadline_ = thread_.now + kIdleTimeout;
    while (true) {
      if (const std::optional<Error> refusal = Parse(parser)) {
        co_return co_await RefuseAndClose(*refusal);
      }
      if (parser.is_done()) break;
      if (parser.TakeExpectation()) {
        socket_.write_some(asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")), error);
      }
      input_size_ += co_await socket_.async_read_some(SpaceToRead(parser), Into(error));
      if (error) co_return;
    }

    deadline_ = Time::max();
    const Response response = co_await handler_.Handle(request_);
    keep_alive = parser.keep_alive() && !thread_.draining;
    const Buffers rest = StartSending(response, keep_alive, request_.method != "HEAD");
    if (asio::buffer_size(rest) > 0 && !co_await FinishSending(rest)) co_return;
  }
}

std::optional<Error> Connection::Parse(Parser& parser) {
  if (input_size_ == 0) return std::nullopt;
  if (std::exchange(idle_, false)) deadline_ = thread_.now + kReadTimeout;
  error_code error;
  std::size_t used = 0;
  while (!error && used < input_size_ && !parser.is_done()) {
    used += parser.put(asio::buffer(input_.data() + used, input_size_ - used), error);
  }
  input_size_ -= used;
  std::memmove(input_.data(), input_.data() + used, input_size_);

  if (error == beast::http::error::body_limit) {
    return Error(
        ErrorKind::kBodyTooLarge,
        fmt::format("The request body is larger than max-request-body, {} bytes", max_body_bytes_));
  }
  // The size also bounds the trailer of a chunked body.
  if (error == beast::http::error::header_limit || input_size_ > kMaxHeaderBytes + kLargeRead) {
    return Error(ErrorKind::kHeadersTooLarge,
                 fmt::format("The request headers are larger than {} bytes", kMaxHeaderBytes));
  }
  if (error && error != beast::http::error::need_more) {
    return Error(ErrorKind::kBadRequest, "Malformed HTTP request: " + error.message());
  }
  if (parser.is_done() && !parser.chunked() && !request_.Header("Transfer-Encoding").empty()) {
    return Error(ErrorKind::kBadRequest, "The only supported Transfer-Encoding is chunked");
  }
  return std::nullopt;
}

asio::mutable_buffer Connection::SpaceToRead(const Parser& parser) {
  const std::size_t wanted = parser.is_header_done() ? kLargeRead : kSmallRead;
  if (input_.size() < input_size_ + wanted) input_.resize(input_size_ + wanted);
  return asio::buffer(input_.data() + input_size_, wanted);
}

Buffers Connection::StartSending(const Response& response, bool keep_alive, bool with_body) {
  head_.clear();
  Append(head_, "HTTP/1.1 ", fmt::format_int(response.status).c_str(), " ",
         obsolete_reason(static_cast<beast::http::status>(response.status)), "\r\n",
         thread_.date_header, response.headers);
  if (!keep_alive) {
    head_.append("Connection: close\r\n");
  } else if (!request_.Header("Connection").empty()) {
    head_.append("Connection: keep-alive\r\n");  // HTTP/1.0 clients need to be told
  }
  if (response.status != 204 && response.status != 304) {
    Append(head_, "Content-Length: ", fmt::format_int(response.body_size()).c_str(), "\r\n");
  }
  head_.append("\r\n");

  Buffers buffers = {asio::buffer(head_)};
  if (with_body) {
    buffers[1] = asio::buffer(response.lead);
    if (response.shared) buffers[2] = asio::buffer(*response.shared);
    buffers[3] = asio::buffer(response.tail);
  }
  error_code error;  // comes up again when the rest is sent
  Consume(buffers, socket_.write_some(buffers, error));
  return buffers;
}

Task<bool> Connection::FinishSending(Buffers rest) {
  error_code error;
  while (!error && asio::buffer_size(rest) > 0) {
    deadline_ = thread_.now + kWriteStallTimeout;
    Consume(rest, co_await socket_.async_write_some(rest, Into(error)));
  }
  co_return !error;
}

// Closing with bytes unread would reset the connection, and the client would lose the answer.
Task<> Connection::RefuseAndClose(Error refusal) {
  const Response response = handler_.Refuse(refusal);
  co_await FinishSending(StartSending(response, false, true));
  error_code error;
  socket_.shutdown(Socket::shutdown_send, error);
  deadline_ = thread_.now + kLinger;
  while (!error) co_await socket_.async_read_some(asio::buffer(input_), Into(error));
}

void Connection::CloseIfDue() {
  error_code ignored;
  const bool drained = thread_.draining && idle_ && socket_.available(ignored) == 0;
  if (drained || thread_.now >= deadline_) socket_.close(ignored);
}

}  // namespace sluice::http
