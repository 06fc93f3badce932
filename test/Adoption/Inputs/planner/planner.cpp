#include <cstdio>
#include <heddle/Schedule/Readers.h>
#include <heddle/Schedule/Scheduler.h>

int main(int, char **argv) {
  heddle::TaskGraph graph = llvm::cantFail(heddle::readGraph(argv[1]));
  auto machine = heddle::Machine::uniform(2);
  heddle::Plan plan = llvm::cantFail(heddle::schedule(graph, machine));
  std::printf("makespan %g\n", heddle::makespan(graph, machine, plan));
}
