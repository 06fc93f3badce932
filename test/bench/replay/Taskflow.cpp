#include "Workload.h"

#include <taskflow/taskflow.hpp>

namespace heddle::bench {

Runner prepareTaskflow(Workload &Tasks, unsigned Threads) {
  static tf::Executor Executor(Threads);
  auto Flow = std::make_shared<tf::Taskflow>();
  std::vector<tf::Task> Nodes(Tasks.size());
  for (uint32_t Task = 0; Task < Tasks.size(); ++Task)
    Nodes[Task] = Flow->emplace([&Tasks, Task] { Tasks.run(Task); });
  for (auto [From, To] : Tasks.Edges)
    Nodes[From].precede(Nodes[To]);
  return [Flow] { Executor.run(*Flow).wait(); };
}

} // namespace heddle::bench
