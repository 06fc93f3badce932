#include "Workload.h"

#include <deque>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>

namespace heddle::bench {

Runner prepareTbb(Workload &Tasks, unsigned Threads) {
  using Message = tbb::flow::continue_msg;
  struct Flow {
    tbb::flow::graph Graph;
    std::deque<tbb::flow::continue_node<Message>> Nodes;
    std::vector<uint32_t> Sources;
  };
  static tbb::global_control Limit(tbb::global_control::max_allowed_parallelism,
                                   Threads);
  auto Built = std::make_shared<Flow>();
  for (uint32_t Task = 0; Task < Tasks.size(); ++Task) {
    Built->Nodes.emplace_back(Built->Graph, [&Tasks, Task](Message) {
      Tasks.run(Task);
      return Message();
    });
    if (Tasks.FirstEdge[Task] == Tasks.FirstEdge[Task + 1])
      Built->Sources.push_back(Task);
  }
  for (auto [From, To] : Tasks.Edges)
    make_edge(Built->Nodes[From], Built->Nodes[To]);
  return [Built] {
    for (uint32_t Task : Built->Sources)
      Built->Nodes[Task].try_put(Message());
    Built->Graph.wait_for_all();
  };
}

} // namespace heddle::bench
