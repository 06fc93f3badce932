// The C++ form of heddle/replay.h. It needs C++17.
//
//   heddle::replay::Graph Graph;
//   uint32_t Parse = Graph.addTask(5), Check = Graph.addTask(20);
//   Graph.addEdge(Parse, Check);
//   auto Plan = heddle::replay::Plan::make(Graph);
//   Plan.run([&](uint32_t Task) { ... });
#ifndef HEDDLE_REPLAY_HPP
#define HEDDLE_REPLAY_HPP

#include "heddle/replay.h"

#include <atomic>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>

namespace heddle::replay {

/// What every function here throws when the C function fails.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

namespace detail {

template <typename T> T *checked(T *Result) {
  if (!Result)
    throw Error(heddle_last_error());
  return Result;
}

template <typename T> T checked(T Result) {
  if (Result < 0)
    throw Error(heddle_last_error());
  return Result;
}

template <typename T> using Owner = std::unique_ptr<T, void (*)(T *)>;

} // namespace detail

class Graph {
public:
  Graph() : Graph(heddle_dag_create()) {}

  static Graph load(const std::string &Path) {
    return Graph(heddle_dag_load(Path.c_str()));
  }

  uint32_t addTask(double Cost, const std::string &Name = "") {
    return static_cast<uint32_t>(
        detail::checked(heddle_dag_add_task(Handle.get(), Name.c_str(), Cost)));
  }

  void addEdge(uint32_t From, uint32_t To, double Cost = 0) {
    detail::checked(heddle_dag_add_edge(Handle.get(), From, To, Cost));
  }

  uint32_t size() const { return heddle_dag_size(get()); }

  std::string name(uint32_t Task) const {
    return detail::checked(heddle_dag_task_name(get(), Task));
  }

  double cost(uint32_t Task) const {
    return detail::checked(heddle_dag_task_cost(get(), Task));
  }

  const heddle_dag *get() const { return Handle.get(); }

private:
  explicit Graph(heddle_dag *Dag)
      : Handle(detail::checked(Dag), heddle_dag_destroy) {}

  detail::Owner<heddle_dag> Handle;
};

class Plan {
public:
  static Plan make(const Graph &Tasks, uint32_t Processors = 0,
                   const std::string &Scheduler = "auto") {
    return Plan(heddle_plan_make(Tasks.get(), Processors, Scheduler.c_str()));
  }

  static Plan load(const Graph &Tasks, const std::string &Path) {
    return Plan(heddle_plan_load(Tasks.get(), Path.c_str()));
  }

  void save(const std::string &Path) const {
    detail::checked(heddle_plan_save(Handle.get(), Path.c_str()));
  }

  /// Calls `Body(Task)` for each task, from several threads. Once a task
  /// throws, no more are started, and the first exception is rethrown here when
  /// those that are running have ended. The plan can then run again.
  template <typename Callable> void run(Callable &&Body) const {
    struct Run {
      Callable &Body;
      std::atomic<bool> Failed;
      std::exception_ptr First;
    } State{Body, {false}, nullptr};
    auto RunTask = [](void *Context, uint32_t Task) noexcept {
      Run &Shared = *static_cast<Run *>(Context);
      try {
        Shared.Body(Task);
        return 0;
      } catch (...) {
        if (!Shared.Failed.exchange(true))
          Shared.First = std::current_exception();
        return 1;
      }
    };
    if (heddle_plan_run(Handle.get(), RunTask, &State) != 0)
      std::rethrow_exception(State.First);
  }

private:
  explicit Plan(heddle_plan *Made)
      : Handle(detail::checked(Made), heddle_plan_destroy) {}

  detail::Owner<heddle_plan> Handle;
};

} // namespace heddle::replay

#endif
