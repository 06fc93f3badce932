#include "Exchange.h"
#include "heddle/Schedule/Text.h"
#include <deque>
#include <set>

using namespace std::chrono_literals;

namespace heddle::mpi {

/// Between polls that find nothing, so that ranks can share a core.
constexpr auto LeastPause = 20us, MostPause = 500us;

Exchange::Exchange(const Ranks &All, Neighbourhood Given,
                   std::vector<Bucket> Parts, bool Paces, double Timeout)
    : Near(std::move(Given)), Buckets(std::move(Parts)),
      Outgoing(Buckets.back().First + Buckets.back().Count),
      Incoming(Near.Others.size(), Outgoing), All(All),
      SecondsPerFloat(Paces ? 32 * Near.SecondsPerBit : 0), Timeout(Timeout),
      Thread([this] { serve(); }) {}

Exchange::~Exchange() {
  {
    std::scoped_lock Own(Lock);
    IsOver = true;
  }
  Work.notify_one();
  Thread.join();
}

void Exchange::begin() {
  std::scoped_lock Own(Lock);
  IsActive = true;
  Work.notify_one();
}

void Exchange::release(size_t Number) {
  std::scoped_lock Own(Lock);
  Released.push_back(Number);
  Work.notify_one();
}

void Exchange::finish() {
  std::unique_lock Own(Lock);
  Done.wait(Own, [&] { return !IsActive; });
}

void Exchange::serve() {
  for (std::unique_lock Own(Lock);;) {
    Work.wait(Own, [&] { return IsActive || IsOver; });
    if (IsOver)
      return;
    Own.unlock();
    exchange();
    Own.lock();
    IsActive = false;
    Done.notify_one();
  }
}

void Exchange::send(size_t Number) {
  auto [First, Count] = Buckets[Number];
  for (auto [Each, Into] : llvm::zip(Near.Others, Incoming)) {
    Partners.push_back(Each.Rank);
    if (Each.Rank == Everyone)
      MPI_Iallreduce(&Outgoing[First], &Into[First], int(Count), MPI_FLOAT,
                     MPI_SUM, All.Comm, &Requests.emplace_back());
    else
      MPI_Isend(&Outgoing[First], int(Count), MPI_FLOAT, Each.Rank, int(Number),
                All.Comm, &Requests.emplace_back());
  }
}

void Exchange::giveUp() const {
  int Late = Partners[llvm::find_if(Requests,
                                    [](MPI_Request Each) {
                                      return Each != MPI_REQUEST_NULL;
                                    }) -
                      Requests.begin()];
  All.endJob(
      "it has waited " + formatNumber(Timeout) + " s for " +
      (Late == Everyone ? "an all-reduce" : "rank " + std::to_string(Late)) +
      ". Start the job again to go on from its last checkpoint.");
}

void Exchange::exchange() {
  Requests.clear();
  Partners.clear();
  for (auto [Each, Into] : llvm::zip(Near.Others, Incoming))
    for (auto [Number, Own] : llvm::enumerate(Buckets))
      if (Each.Rank != Everyone) {
        Partners.push_back(Each.Rank);
        MPI_Irecv(&Into[Own.First], int(Own.Count), MPI_FLOAT, Each.Rank,
                  int(Number), All.Comm, &Requests.emplace_back());
      }
  // Every rank must start its all-reduces in the same order.
  bool InOrder = !Near.Others.empty() && Near.Others[0].Rank == Everyone;
  std::set<size_t> Ready;
  // A paced bucket goes when its last bit would have crossed the link.
  std::deque<std::pair<Clock::time_point, size_t>> Crossing;
  std::vector<int> Completed(2 * Near.Others.size() * Buckets.size());
  size_t Taken = 0, Sent = 0;
  Clock::time_point Free = Clock::now(), Progress = Free;
  for (auto Pause = LeastPause;; Pause = std::min(2 * Pause, MostPause)) {
    while (!Ready.empty() && (!InOrder || *Ready.begin() == Taken)) {
      size_t Number = Ready.extract(Ready.begin()).value();
      std::chrono::duration<double> Length(SecondsPerFloat *
                                           double(Buckets[Number].Count));
      Free = std::max(Free, Clock::now()) +
             std::chrono::duration_cast<Clock::duration>(Length);
      Crossing.emplace_back(Free, Number);
      ++Taken;
    }
    size_t Before = Sent;
    for (; !Crossing.empty() && Crossing[0].first <= Clock::now();
         Crossing.pop_front(), ++Sent)
      send(Crossing[0].second);
    int Count = MPI_UNDEFINED;
    if (!Requests.empty())
      MPI_Testsome(int(Requests.size()), Requests.data(), &Count,
                   Completed.data(), MPI_STATUSES_IGNORE);
    if (Sent == Buckets.size() && Count == MPI_UNDEFINED)
      return;
    if (Count > 0 || Sent > Before)
      std::tie(Progress, Pause) = std::pair(Clock::now(), LeastPause);
    if (Sent == Buckets.size() &&
        Clock::now() - Progress > std::chrono::duration<double>(Timeout))
      giveUp();
    std::unique_lock Own(Lock);
    Clock::time_point Next = Clock::now() + Pause;
    if (Count <= 0)
      Work.wait_until(
          Own, Crossing.empty() ? Next : std::min(Next, Crossing[0].first),
          [&] { return !Released.empty(); });
    Ready.insert(Released.begin(), Released.end());
    Released.clear();
  }
}

} // namespace heddle::mpi
