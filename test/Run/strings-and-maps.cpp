// RUN: %same-result %s %t --no-tsan
// Strings, and containers of nodes.
#include "containers.h"
#include <list>
#include <map>
#include <set>
#include <unordered_map>

PARALLEL void builds_strings(Words &out, const Words &in) {
  for (size_t i = 0; i < out.size(); i++)
    out[i] = in[i].substr(1) + "-" + std::to_string(churn(in[i].size()));
}

PARALLEL void edits_strings(Words &words) {
  for (std::string &word : words)
    word += char('a' + churn(word.size()) % 26);
}

SERIAL void appends_to_one(std::string &all, const Words &in) {
  for (const std::string &word : in)
    all += word;
}

SHARED_BODY void extend(Words &out, const Words &in) {
  for (size_t i = 1; i < out.size(); i++)
    out[i].append(in[i - 1].c_str(), 1);
}
PARALLEL void extends_others(Words &out, const Words &in) { extend(out, in); }
SERIAL void extends_itself(Words &out, const Words &in) { extend(out, in); }

// A short string's characters lie in the vector's buffer.
SERIAL void reads_the_next(Words &words) {
  for (size_t i = 0; i + 1 < words.size(); i++)
    words[i] = std::string(1 + churn(words[i + 1].c_str()[0]) % 5, 'a' + i % 9);
}

PARALLEL void looks_up(Row &out, const std::map<u32, u32> &known) {
  for (u32 &x : out)
    if (auto above = known.upper_bound(churn(x)); above != known.begin())
      x = std::prev(above)->second;
}

PARALLEL void hashes(Row &out, const Words &in,
                     const std::unordered_map<std::string, u32> &known) {
  for (size_t i = 0; i < out.size(); i++)
    out[i] = churn(known.at(in[i]));
}

SERIAL void may_insert(Row &out, std::map<u32, u32> &known) {
  for (u32 &x : out)
    x = churn(known[x % 50] + known.size());
}

SERIAL void changes_entries(const Row &keys, std::map<u32, u32> &known) {
  for (u32 key : keys)
    if (auto entry = known.lower_bound(key); entry != known.end())
      entry->second = churn(entry->second + key);
}

PARALLEL void local_nodes(Row &out) {
  for (u32 &x : out) {
    std::set<u32> ordered;
    std::list<u32> recent;
    std::unordered_map<u32, u32> counts;
    for (int k = 0; k < 20; k++) {
      ordered.insert((x = churn(x)) % 16);
      recent.push_front(++counts[x % 5]);
    }
    ordered.erase(ordered.begin());
    x = *ordered.begin() + recent.front();
  }
}

class Memo {
public:
  NOINLINE u32 get(u32 key) const {
    auto [entry, is_new] = cache.try_emplace(key % 40, cache.size());
    return churn(entry->second);
  }

private:
  mutable std::map<u32, u32> cache;
};

SERIAL void fills_a_cache(Row &out, const Memo &memo) {
  for (u32 &x : out)
    x = memo.get(x);
}

HARNESS std::map<u32, u32> some_map() {
  std::map<u32, u32> map;
  for (u32 key : some_row(40))
    map[key] = churn(key);
  return map;
}

int main() {
  TRY_ON(builds_strings(v, w));
  TRY_ON(edits_strings(v));
  TRY_ON(appends_to_one(v[0], w));
  TRY_ON(extends_others(v, w));
  TRY_ON(extends_itself(v, v));
  TRY_ON(reads_the_next(v));
  TRY_ON(looks_up(a, some_map()));
  std::unordered_map<std::string, u32> known;
  TRY_ON(for (auto &word : v) known[word] = word.size(); hashes(a, v, known));
  auto map = some_map();
  TRY_ON(changes_entries(a, map); may_insert(a, map); looks_up(b, map));
  TRY_ON(local_nodes(a));
  TRY_ON(fills_a_cache(a, Memo()));
}
