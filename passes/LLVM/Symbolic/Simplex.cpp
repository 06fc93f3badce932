#include "Simplex.h"
#include "llvm/ADT/STLExtras.h"
#include <numeric>

using namespace llvm;

namespace heddle {

namespace {
/// Any two numbers this small can be multiplied and added.
constexpr int64_t MaxCoefficient = int64_t(1) << 31;
constexpr Wide MaxConstant = Wide(1) << 94;

bool isSmall(int64_t X) { return -MaxCoefficient < X && X < MaxCoefficient; }
bool isSmall(Wide X) { return -MaxConstant < X && X < MaxConstant; }

} // namespace

/// Sets the numerator of Into to Scale times itself plus Times that of Other,
/// and multiplies its denominator by Scale.
bool Simplex::combine(Row &Into, int64_t Scale, const Row &Other,
                      int64_t Times) const {
  MutableArrayRef Used(Into.Coefficients.data(), Columns.size());
  for (size_t I = 0; I < Used.size(); ++I)
    Used[I] = Used[I] * Scale + Other.Coefficients[I] * Times;
  Into.Constant = Into.Constant * Scale + Other.Constant * Times;
  Into.Denominator *= Scale;

  int64_t Common = Into.Denominator;
  for (size_t I = 0; I < Used.size() && Common > 1; ++I)
    Common = Used[I] ? std::gcd(Common, Used[I]) : Common;
  if (Common > 1)
    Common = std::gcd(Common, remainderOf(Into.Constant, Common));
  if (Common > 1) {
    for (int64_t &Each : Used)
      Each /= Common;
    Into.Constant /= Common;
    Into.Denominator /= Common;
  }
  bool Small = isSmall(Into.Denominator) && isSmall(Into.Constant);
  for (int64_t Each : Used)
    Small &= isSmall(Each);
  return Small;
}

bool Simplex::pivot(Row &R, unsigned Column) {
  int64_t Pivot = R.Coefficients[Column];
  R.Coefficients[Column] = -R.Denominator;
  R.Denominator = std::abs(Pivot);
  if (Pivot > 0) {
    R.Constant = -R.Constant;
    for (size_t I = 0; I < Columns.size(); ++I)
      R.Coefficients[I] = -R.Coefficients[I];
  }
  std::swap(R.Is, Columns[Column]);
  for (Row &Other : Rows)
    if (&Other != &R && Other.Coefficients[Column] != 0 &&
        !combine(Other, R.Denominator, R,
                 std::exchange(Other.Coefficients[Column], 0)))
      return false;
  return true;
}

/// Always taking the oldest row and column that will do rules out cycling.
Simplex::Status Simplex::append(Row New, Reason Why, Blame Culprit,
                                uint64_t &Work) {
  New.Is = ~int(Reasons.size());
  Reasons.push_back(Why);
  Rows.push_back(New);
  while (true) {
    Row *Violated = nullptr;
    for (Row &R : Rows)
      if (R.Is < 0 && R.Constant < 0 && (!Violated || R.Is > Violated->Is))
        Violated = &R;
    if (!Violated)
      return Feasible;
    // An unknown comes first, and one with a small slope keeps the row whole.
    auto Merit = [&](size_t I) {
      return std::pair(Columns[I] >= 0 ? -std::abs(Violated->Coefficients[I])
                                       : INT64_MIN,
                       Columns[I]);
    };
    int Best = -1;
    for (size_t I = 0; I < Columns.size(); ++I) {
      int64_t Slope = Violated->Coefficients[I];
      if ((Columns[I] >= 0 ? Slope != 0 : Slope > 0) &&
          (Best < 0 || Merit(I) > Merit(Best)))
        Best = int(I);
    }
    if (Best < 0) {
      Culprit(Reasons[~Violated->Is]);
      for (size_t I = 0; I < Columns.size(); ++I)
        if (Violated->Coefficients[I] != 0)
          Culprit(Reasons[~Columns[I]]);
      return Infeasible;
    }
    Work += Rows.size() + Columns.size();
    if (!pivot(*Violated, Best))
      return TooLarge;
  }
}

Simplex::Status Simplex::add(ArrayRef<Formula::Summand> Summands, Wide Constant,
                             Reason Why, Blame Culprit, uint64_t &Work) {
  int64_t Common = 0;
  for (const Formula::Summand &S : Summands)
    Common = std::gcd(Common, S.Coefficient);
  Row New;
  New.Constant = Common > 1 ? divideDown(Constant, Common) : Constant;
  if (!isSmall(New.Constant))
    return TooLarge;
  for (const Formula::Summand &S : Summands) {
    int64_t Times = S.Coefficient / Common;
    if (!isSmall(Times) || !isSmall(Times *= New.Denominator))
      return TooLarge;
    auto Stated = find_if(
        Rows, [&](const Row &R) { return R.Is == Variable(S.Unknown); });
    if (Stated != Rows.end()) {
      if (!combine(New, Stated->Denominator, *Stated, Times))
        return TooLarge;
      continue;
    }
    size_t Column = find(Columns, Variable(S.Unknown)) - Columns.begin();
    if (Column == MaxColumns)
      return TooLarge;
    if (Column == Columns.size())
      Columns.push_back(Variable(S.Unknown));
    if (!isSmall(New.Coefficients[Column] += Times))
      return TooLarge;
  }
  return append(New, Why, Culprit, Work);
}

/// Gomory's cut: for a row to be an integer, the remainders of its terms must
/// make up for that of its constant.
std::optional<Simplex::Status> Simplex::cut(Blame Premise, Blame Culprit,
                                            uint64_t &Work) {
  for (const Row &R : Rows) {
    if (R.Is < 0 || R.Denominator == 1)
      continue;
    // Columns that may be negative must drop out.
    int64_t Modulus = R.Denominator;
    for (size_t I = 0; I < Columns.size(); ++I)
      if (Columns[I] >= 0)
        Modulus = std::gcd(Modulus, R.Coefficients[I]);
    if (R.Constant % Modulus == 0)
      continue;
    Row New;
    New.Denominator = Modulus;
    New.Constant = -remainderOf(-R.Constant, Modulus);
    for (size_t I = 0; I < Columns.size(); ++I)
      New.Coefficients[I] = remainderOf(R.Coefficients[I], Modulus);
    Reason Why;
    for (size_t I = 0; I < Columns.size(); ++I)
      if (New.Coefficients[I] != 0) {
        Premise(Reasons[~Columns[I]]);
        Why.Choices |= Reasons[~Columns[I]].Choices;
      }
    return append(New, Why, Culprit, Work);
  }
  return std::nullopt;
}

std::optional<std::pair<unsigned, Wide>> Simplex::fractional() const {
  for (const Row &R : Rows)
    if (R.Is >= 0 && R.Denominator > 1 && R.Constant % R.Denominator != 0)
      return std::pair(unsigned(R.Is), divideDown(R.Constant, R.Denominator));
  return std::nullopt;
}

void Simplex::forEachValue(function_ref<void(unsigned, double)> Visit) const {
  for (const Row &R : Rows)
    if (R.Is >= 0)
      Visit(R.Is, approximately(R.Constant) / double(R.Denominator));
}

} // namespace heddle
