#include "heddle/Topology/Design.h"
#include "gmock/gmock.h"
#include <cmath>

using namespace heddle::topology;
using llvm::cantFail;
using testing::HasSubstr;

namespace {

/// With the links for which the test holds.
Network networkOf(uint32_t Size,
                  llvm::function_ref<bool(uint32_t, uint32_t)> IsLinked) {
  Network Net;
  for (uint32_t To = 0; To < Size; ++To) {
    Net.Workers.push_back({std::to_string(To)});
    for (uint32_t From = 0; From < To; ++From)
      if (IsLinked(From, To))
        Net.Links.push_back({From, To});
  }
  return Net;
}

Network ring(uint32_t Size) {
  return networkOf(Size, [&](uint32_t A, uint32_t B) {
    return B - A == 1 || B - A == Size - 1;
  });
}

double rhoBy(llvm::StringRef Method, const Network &Net) {
  return cantFail(design(Net, Method)).Rho;
}

TEST(Topology, FastestWeightsHaveTheirClosedForms) {
  for (uint32_t Size : {2, 3, 6, 11, 30}) {
    SCOPED_TRACE(Size);
    Network Path =
        networkOf(Size, [](uint32_t A, uint32_t B) { return B - A == 1; });
    EXPECT_NEAR(rhoBy("fdla", Path), std::cos(M_PI / Size), 1e-6);
    EXPECT_NEAR(
        rhoBy("fdla", networkOf(Size, [](uint32_t, uint32_t) { return true; })),
        0, 1e-6);
    if (Size == 2)
      continue;
    Network Star = networkOf(Size, [](uint32_t A, uint32_t) { return A == 0; });
    EXPECT_NEAR(rhoBy("fdla", Star), (Size - 1.0) / (Size + 1), 1e-6);
    double Low = 1 - std::cos(2 * M_PI / Size);
    double High = 1 - std::cos(2 * M_PI * std::floor(Size / 2.0) / Size);
    for (const char *Method : {"fdla", "best-constant"})
      EXPECT_NEAR(rhoBy(Method, ring(Size)), (High - Low) / (High + Low), 1e-6);
  }
}

TEST(Topology, DescentBeatsOneWeightOnALargeNetwork) {
  constexpr uint32_t Size = 121;
  // A star of paths of two links, whose best weights are not all alike.
  Network Net = networkOf(Size, [](uint32_t A, uint32_t B) {
    return B <= 60 ? A == 0 : B - A == 60;
  });
  Design Made = cantFail(design(Net, "fdla"));
  EXPECT_THAT(Made.Note, HasSubstr("descent"));
  EXPECT_GT(1 - Made.Rho, 1.2 * (1 - rhoBy("best-constant", Net)));
}

TEST(Topology, DegreesOfAnEvenRingAreRaised) {
  for (const char *Method : {"metropolis", "max-degree"}) {
    Design Made = cantFail(design(ring(6), Method));
    EXPECT_NEAR(Made.Rho, 2.0 / 3, 1e-9);
    EXPECT_THAT(Made.Note, HasSubstr("1 + degree"));
  }
}

TEST(Topology, CentIsNearTheBestSetOfLinks) {
  for (uint64_t Seed = 1; Seed <= 6; ++Seed) {
    Network Net = cantFail(generateNetwork(6, 9, Seed));
    double Own = cantFail(design(Net, "cent")).objective();
    double Best = cantFail(designExhaustively(Net)).objective();
    EXPECT_GE(Own, Best * (1 - 1e-5));
    EXPECT_LE(Own, Best * 1.05);
    for (llvm::StringRef Method : methodNames())
      EXPECT_LE(Own, cantFail(design(Net, Method)).objective() * (1 + 1e-5));
  }
}

TEST(Topology, TheVerifierSeesEachFault) {
  Network Net = ring(5);
  auto After = [&](llvm::function_ref<void(Design &)> Change) {
    Design Made = cantFail(design(Net, "fdla"));
    Change(Made);
    return toString(verifyDesign(Net, Made));
  };
  auto Move = [](Design &D, int A, int B, double By) {
    D.Weights[B][A] = D.Weights[A][B] += By;
    D.Weights[A][A] -= By;
    D.Weights[B][B] -= By;
  };
  EXPECT_EQ(After([](Design &) {}), "");
  EXPECT_THAT(After([](Design &D) { D.Weights[0][1] += 0.1; }),
              HasSubstr("symmetric"));
  EXPECT_THAT(After([](Design &D) { D.Weights[0][0] += 0.1; }),
              HasSubstr("add up"));
  EXPECT_THAT(After([&](Design &D) { Move(D, 0, 2, 0.1); }),
              HasSubstr("no link"));
  EXPECT_THAT(After([&](Design &D) { Move(D, 0, 1, 1); }),
              HasSubstr("converge"));
  EXPECT_THAT(After([](Design &D) { D.Bandwidths[0] *= 2; }),
              HasSubstr("whole bandwidth"));
  EXPECT_THAT(After([](Design &D) { D.Bandwidths[0] /= 2; }),
              HasSubstr("latency"));
  for (double By : {-1e-6, 1e-6})
    EXPECT_THAT(After([&](Design &D) { D.Rho += By; }),
                HasSubstr("rho is not"));
}

TEST(Topology, AllReduceRoundARingUsesEachLinkOneWay) {
  Network Net = ring(5);
  EXPECT_NEAR(allReduceLatency(Net), 2 * 4 * Net.Bits / Net.Bandwidth, 1e-12);
}

} // namespace
