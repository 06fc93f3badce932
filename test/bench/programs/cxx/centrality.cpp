// Social networks: closeness of each member, by a breadth-first search with its
// own queue over adjacency lists.
#include "../bench.h"
#include <queue>
#include <vector>

class Network {
public:
  explicit Network(int members) : friends(members) {}
  void connect(int a, int b) {
    friends[a].push_back(b);
    friends[b].push_back(a);
  }
  int size() const { return int(friends.size()); }

  std::vector<int> distances(int from) const {
    std::vector<int> distance(friends.size(), -1);
    std::queue<int> open;
    distance[from] = 0;
    open.push(from);
    while (!open.empty()) {
      int member = open.front();
      open.pop();
      for (int other : friends[member])
        if (distance[other] < 0) {
          distance[other] = distance[member] + 1;
          open.push(other);
        }
    }
    return distance;
  }

private:
  std::vector<std::vector<int>> friends;
};

NOINLINE void farness(const Network &network, std::vector<int> &total) {
#pragma omp parallel for schedule(dynamic, 8)
  for (int member = 0; member < network.size(); ++member) {
    int sum = 0;
    for (int steps : network.distances(member))
      sum += steps;
    total[member] = sum;
  }
}

int main(int argc, char **argv) {
  Network network(size_argument(argc, argv, 1, 2500));
  uint64_t state = 1;
  for (int link = 0; link < 5 * network.size(); ++link)
    network.connect(link / 5, random_bits(&state) % network.size());
  std::vector<int> total(network.size());
  farness(network, total);
  print_checksum("farness", total.data(), total.size() * sizeof(int));
}
