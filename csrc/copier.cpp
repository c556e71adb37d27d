#include "copier.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <system_error>
#include <utility>

namespace core {
namespace {

constexpr size_t piece_size = 128 << 10;
constexpr size_t worth_sharing = 1 << 20;
constexpr unsigned max_threads = 8;
// The copies of one dispatch follow each other faster than a sleeping thread wakes.
constexpr auto stay_awake = std::chrono::microseconds(500);

}  // namespace

void Copier::Job::work() {
  for (size_t index; (index = taken++) < pieces.size(); ++done) {
    std::memcpy(pieces[index].to, pieces[index].from, pieces[index].size);
  }
}

Copier::~Copier() {
  publish(nullptr);
  for (std::thread& helper : helpers_) helper.join();
}

void Copier::add(char* to, const char* from, size_t size) {
  for (size_t at = 0; at < size; at += piece_size) {
    pending_.push_back({to + at, from + at, std::min(piece_size, size - at)});
  }
  pending_bytes_ += size;
}

void Copier::finish() {
  const auto job = std::make_shared<Job>();
  job->pieces.swap(pending_);
  if (std::exchange(pending_bytes_, 0) >= worth_sharing) {
    publish(job);
    if (helpers_.empty()) start_helpers();
  }
  job->work();
  while (job->done < job->pieces.size()) std::this_thread::yield();
}

void Copier::start_helpers() {
  const unsigned threads = std::min(threads_, max_threads);
  try {
    while (helpers_.size() + 1 < threads) helpers_.emplace_back(&Copier::help, this);
  } catch (const std::system_error&) {
    // The calling thread does whatever no helper takes.
  }
}

void Copier::publish(std::shared_ptr<Job> job) {
  {
    const std::lock_guard lock(lock_);
    job_ = std::move(job);
    ++generation_;
  }
  wake_.notify_all();
}

void Copier::help() {
  for (unsigned seen = 0;;) {
    const auto bedtime = std::chrono::steady_clock::now() + stay_awake;
    while (generation_ == seen && std::chrono::steady_clock::now() < bedtime) {
    }
    std::unique_lock lock(lock_);
    wake_.wait(lock, [&] { return generation_ != seen; });
    seen = generation_;
    const std::shared_ptr<Job> job = job_;
    lock.unlock();
    if (!job) return;
    job->work();
  }
}

}  // namespace core
