// The library's entry points. Timing stays out of Python, whose overhead would count against CUB.
#include <chrono>

#include "peer.cuh"

std::map<std::string, Peer>& peers() {
  static std::map<std::string, Peer> all;
  return all;
}

template <class Work>
static double microseconds(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return cudaGetLastError() == cudaSuccess ? time.count() : -1;
}

extern "C" {

bool exists(const char* name) { return peers().count(name); }

// With no scratch, only sets its size.
int run(const char* name, Call* call) { return peers().at(name)(*call); }

double time_graph(cudaGraphExec_t graph, cudaStream_t stream) {
  return microseconds([&] {
    cudaGraphLaunch(graph, stream);
    cudaStreamSynchronize(stream);
  });
}

// With `wait_each`, waits after every call, and first copies `host_bytes` of its result to `host`.
double time_calls(const char* name, Call* calls, int count, bool wait_each, void* host, size_t host_bytes) {
  Peer peer = peers().at(name);
  return microseconds([&] {
    for (Call* call = calls; call < calls + count; call++) {
      peer(*call);
      if (host_bytes) cudaMemcpyAsync(host, call->results, host_bytes, cudaMemcpyDeviceToHost, call->stream);
      if (wait_each) cudaStreamSynchronize(call->stream);
    }
    cudaStreamSynchronize(calls->stream);
  });
}
}
