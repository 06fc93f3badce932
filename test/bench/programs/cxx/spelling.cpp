// Text: corrects each word by looking up its one-letter edits in a dictionary.
// Strings are made within an iteration, and moved into the results.
#include "../bench.h"
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

using Frequencies = std::unordered_map<std::string, int>;

static std::vector<std::string> edits(const std::string &word) {
  std::vector<std::string> found;
  for (size_t at = 0; at <= word.size(); ++at) {
    std::string head = word.substr(0, at), tail = word.substr(at);
    if (!tail.empty())
      found.push_back(head + tail.substr(1));
    for (char letter = 'a'; letter <= 'p'; ++letter) {
      found.push_back(head + letter + tail);
      if (!tail.empty())
        found.push_back(head + letter + tail.substr(1));
    }
  }
  return found;
}

static std::string correct(const std::string &word, const Frequencies &known) {
  std::map<int, std::string> ranked;
  for (const std::string &candidate : edits(word))
    if (auto entry = known.find(candidate); entry != known.end())
      ranked[entry->second] = candidate;
  return ranked.empty() ? word : ranked.rbegin()->second;
}

static std::string random_word(uint64_t *state) {
  std::string word;
  for (int left = 4 + random_bits(state) % 4; left > 0; --left)
    word += char('a' + random_bits(state) % 16);
  return word;
}

int main(int argc, char **argv) {
  uint64_t state = 7;
  Frequencies known;
  for (int entry = 0; entry < 20000; ++entry)
    known[random_word(&state)] = entry;
  std::vector<std::string> text(size_argument(argc, argv, 1, 20000));
  for (std::string &word : text)
    word = random_word(&state);

  std::vector<std::string> corrected(text.size());
#pragma omp parallel for schedule(dynamic, 32)
  for (size_t i = 0; i < text.size(); ++i)
    corrected[i] = correct(text[i], known);

  std::string all;
  for (const std::string &word : corrected)
    all += word + ' ';
  print_checksum("text", all.data(), all.size());
}
