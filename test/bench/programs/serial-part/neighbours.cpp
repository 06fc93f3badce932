// Text: walk a std::map of words, and append those near a query to a vector.
#include "../bench.h"
#include <algorithm>
#include <map>
#include <string>
#include <vector>

static int distance(const std::string &a, const std::string &b) {
  std::vector<int> row(b.size() + 1);
  for (size_t j = 0; j <= b.size(); j++)
    row[j] = j;
  for (size_t i = 0; i < a.size(); i++) {
    int diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); j++) {
      int changed = diagonal + (a[i] != b[j]);
      diagonal = row[j + 1];
      row[j + 1] = std::min({changed, diagonal + 1, row[j] + 1});
    }
  }
  return row.back();
}

static NOINLINE std::vector<int> near(const std::map<std::string, int> &titles,
                                      const std::string &query, int most) {
  std::vector<int> found;
#ifdef _OPENMP
  std::vector<const std::pair<const std::string, int> *> table;
  for (const auto &entry : titles)
    table.push_back(&entry);
  std::vector<char> close(table.size());
#pragma omp parallel for schedule(dynamic, 32)
  for (size_t i = 0; i < table.size(); i++)
    close[i] = distance(table[i]->first, query) <= most;
  for (size_t i = 0; i < table.size(); i++)
    if (close[i])
      found.push_back(table[i]->second);
#else
  for (const auto &[title, number] : titles)
    if (distance(title, query) <= most)
      found.push_back(number);
#endif
  return found;
}

int main(int argc, char **argv) {
  int count = size_argument(argc, argv, 1, 8000);
  int queries = size_argument(argc, argv, 2, 12);
  uint64_t seed = 21;
  auto title = [&] {
    std::string text(40 + random_bits(&seed) % 40, ' ');
    for (char &letter : text)
      letter = "etaoin s"[random_bits(&seed) % 8];
    return text;
  };
  std::map<std::string, int> titles;
  for (int number = 0; number < count; number++)
    titles[title()] = number;
  for (int query = 0; query < queries; query++) {
    std::vector<int> found = near(titles, title(), 46);
    print_checksum("found", found.data(), found.size() * sizeof(int));
  }
}
