// memcpy on several threads. One core moves a fraction of what a GPU's bus can carry.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace core {

class Copier {
 public:
  // The threads include the caller's.
  explicit Copier(unsigned threads = std::thread::hardware_concurrency() / 2) : threads_(threads) {}
  ~Copier();
  void add(char* to, const char* from, size_t size);
  void finish();  // Does all that was added. The helpers start at the first large job.

 private:
  struct Piece {
    char* to;
    const char* from;
    size_t size;
  };
  struct Job {
    std::vector<Piece> pieces;
    std::atomic<size_t> taken{0}, done{0};
    void work();
  };
  void start_helpers();
  void help();
  void publish(std::shared_ptr<Job> job);

  const unsigned threads_;
  std::vector<Piece> pending_;
  size_t pending_bytes_ = 0;
  std::vector<std::thread> helpers_;
  std::mutex lock_;
  std::condition_variable wake_;
  std::shared_ptr<Job> job_;  // Null tells the helpers to stop.
  std::atomic<unsigned> generation_{0};
};

}  // namespace core
