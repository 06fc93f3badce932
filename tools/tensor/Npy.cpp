#include "Npy.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/EndianStream.h"

using namespace llvm;

namespace heddle::tensors {

namespace {
constexpr StringRef Magic = "\x93NUMPY";
constexpr size_t MaxHeader = 1 << 20;

/// What follows the key in the header, which is a Python dictionary.
StringRef valueOf(StringRef Header, StringRef Key) {
  StringRef Rest = Header.split(Key).second.ltrim("'\" ");
  return Rest.consume_front(":") ? Rest.ltrim() : StringRef();
}

Expected<Scalar> parseType(StringRef Text) {
  if (Text.starts_with("["))
    return createStringError("it holds records, not numbers");
  StringRef Whole =
      Text.substr(1).take_until([](char C) { return C == '\'' || C == '"'; });
  StringRef Code = Whole.ltrim("<>|=");
  Scalar Element{Code.empty() ? '?' : Code[0]};
  if (!StringRef("fiubc").contains(Element.Kind) ||
      Code.substr(1).getAsInteger(10, Element.Bytes) || Element.Bytes - 1 >= 32)
    return createStringError("its type " + quote(Whole) + " is not a number's");
  if (Whole.starts_with(">") && Element.Bytes > 1)
    return createStringError("its layout is big-endian; save a.astype('<" +
                             Code + "')");
  return Element;
}

Expected<std::vector<int64_t>> parseShape(StringRef Text) {
  std::vector<int64_t> Shape;
  bool IsTuple = Text.consume_front("(") && Text.contains(')');
  for (StringRef Size : split(Text.split(')').first, ','))
    if (StringRef Digits = Size.trim().rtrim('L'); !Digits.empty())
      IsTuple &=
          !Digits.getAsInteger(10, Shape.emplace_back()) && Shape.back() >= 0;
  if (!IsTuple || Shape.size() > 64)
    return createStringError("its header has no valid shape");
  return Shape;
}

uint64_t bytesFor(Scalar Element, ArrayRef<int64_t> Shape) {
  uint64_t Bytes = Element.Bytes;
  for (int64_t Size : Shape)
    Bytes = SaturatingMultiply(Bytes, uint64_t(Size));
  return Bytes;
}

Expected<Array> parse(StringRef File) {
  if (File.starts_with("PK"))
    return createStringError(
        "this is a zip archive, such as .npz; save each array with numpy.save");
  if (!File.consume_front(Magic) || File.size() < 6)
    return createStringError("this is not a .npy file");
  if (File[0] < 1 || File[0] > 3)
    return createStringError("version %d of the .npy format is not known",
                             File[0]);
  size_t Length = File[0] == 1 ? support::endian::read16le(File.data() + 2)
                               : support::endian::read32le(File.data() + 2);
  File = File.drop_front(File[0] == 1 ? 4 : 6);
  if (Length > std::min(File.size(), MaxHeader))
    return createStringError("its header is cut short, or too long");
  StringRef Header = File.take_front(Length), Data = File.drop_front(Length);
  Expected<Scalar> Element = parseType(valueOf(Header, "descr"));
  auto Shape =
      Element ? parseShape(valueOf(Header, "shape")) : Element.takeError();
  if (!Shape)
    return Shape.takeError();
  if (!valueOf(Header, "fortran_order").starts_with("False") &&
      count_if(*Shape, [](int64_t Size) { return Size > 1; }) > 1)
    return createStringError(
        "its layout is Fortran order (column-major), not C order; "
        "save numpy.ascontiguousarray(a)");
  if (uint64_t Needed = bytesFor(*Element, *Shape); Needed != Data.size())
    return createStringError("it has " + Twine(Data.size()) +
                             " bytes of data, but " + Element->name() +
                             " of shape " + shapeText(*Shape) + " takes " +
                             Twine(Needed));
  Expected<Array> Values = Array::make(*Element, *Shape);
  if (Values)
    copy(Data, Values->Data->getBufferStart());
  return Values;
}
} // namespace

std::string Scalar::name() const {
  if (Kind == 'b')
    return "bool";
  StringRef Stem = Kind == 'f'   ? "float"
                   : Kind == 'i' ? "int"
                   : Kind == 'u' ? "uint"
                                 : "complex";
  return (Stem + Twine(8 * Bytes)).str();
}

Expected<Array> Array::make(Scalar Element, std::vector<int64_t> Shape) {
  uint64_t Bytes = bytesFor(Element, Shape);
  auto Data =
      Bytes >> 46
          ? nullptr
          : WritableMemoryBuffer::getNewUninitMemBuffer(Bytes, "", Align(64));
  if (!Data)
    return createStringError("there is not enough memory for the shape " +
                             shapeText(Shape));
  return Array{Element, std::move(Shape), std::move(Data)};
}

std::string shapeText(ArrayRef<int64_t> Shape) {
  return "(" + join(map_range(Shape, itostr), ", ") +
         (Shape.size() == 1 ? ",)" : ")");
}

Expected<Array> readNpy(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  Expected<Array> Values =
      File ? parse((*File)->getBuffer()) : errorCodeToError(File.getError());
  if (!Values)
    return inFile(Path, Values.takeError());
  return Values;
}

void writeNpy(raw_ostream &OS, const Array &Values) {
  std::string Header =
      std::string("{'descr': '") + (Values.Element.Bytes > 1 ? '<' : '|') +
      Values.Element.Kind + utostr(Values.Element.Bytes) +
      "', 'fortran_order': False, 'shape': " + shapeText(Values.Shape) + ", }";
  size_t Before = Magic.size() + 4;
  Header.resize(alignTo(Before + Header.size() + 1, 64) - Before - 1, ' ');
  OS << Magic << '\1' << '\0';
  support::endian::write<uint16_t>(OS, Header.size() + 1, endianness::little);
  OS << Header << '\n'
     << StringRef(Values.Data->getBufferStart(), Values.Data->getBufferSize());
}

} // namespace heddle::tensors
