#include "Ranks.h"
#include "heddle/Topology/Design.h"
#include "llvm/Support/JSON.h"
#include <cmath>

using namespace llvm;

namespace heddle::mpi {

/// In bits a second each way, with both ways in use, as in training.
static double rateWith(const Ranks &All, int Other) {
  constexpr int Bytes = 1 << 20, Rounds = 6;
  std::vector<char> Out(Bytes), In(Bytes);
  double Least = INFINITY;
  for (int Round = 0; Round < Rounds; ++Round) {
    double Start = MPI_Wtime();
    MPI_Sendrecv(Out.data(), Bytes, MPI_CHAR, Other, 0, In.data(), Bytes,
                 MPI_CHAR, Other, 0, All.Comm, MPI_STATUS_IGNORE);
    Least = std::min(Least, MPI_Wtime() - Start);
  }
  return std::round(8.0 * Bytes / std::max(Least, 1e-9));
}

Error measureLinks(const Ranks &All, const std::string &Path) {
  constexpr int MostRanks = 200;
  static_assert(MostRanks * (MostRanks - 1) / 2 <= topology::MaxLinks);
  if (All.Count < 2 || All.Count > MostRanks)
    return createStringError("measuring links takes from 2 to %d ranks",
                             MostRanks);
  std::vector<double> Own(All.Count), Rates(size_t(All.Count) * All.Count);
  for (int From = 0; From < All.Count; ++From)
    for (int To = From + 1; To < All.Count; ++To) {
      if (All.Own == From || All.Own == To)
        Own[From + To - All.Own] = rateWith(All, From + To - All.Own);
      MPI_Barrier(All.Comm);
    }
  MPI_Gather(Own.data(), All.Count, MPI_DOUBLE, Rates.data(), All.Count,
             MPI_DOUBLE, 0, All.Comm);
  json::Array Workers, Links;
  for (int From = 0; From < All.Count; ++From) {
    Workers.push_back(std::to_string(From));
    for (int To = From + 1; To < All.Count; ++To)
      Links.push_back(json::Object{
          {"from", std::to_string(From)},
          {"to", std::to_string(To)},
          {"rate", int64_t(Rates[size_t(From) * All.Count + To])}});
  }
  auto Write = [&](raw_ostream &OS) {
    json::OStream(OS, 1).value(
        json::Object{{"version", topology::FormatVersion},
                     {"workers", std::move(Workers)},
                     {"links", std::move(Links)}});
    OS << '\n';
  };
  return All.agree(All.Own ? Error::success() : replaceFile(Path, Write));
}

} // namespace heddle::mpi
