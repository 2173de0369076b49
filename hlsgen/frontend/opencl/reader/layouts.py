"""clang's types as those of `datatypes.py`."""

from __future__ import annotations

from collections.abc import Callable

from clang import cindex
from clang.cindex import Cursor, CursorKind, TypeKind

from hlsgen import ir
from hlsgen.errors import CompileError, Span
from hlsgen.frontend.limits import LimitError
from hlsgen.frontend.opencl.datatypes import VOID, CType, Field, Pointer, Record, Row, Vector
from hlsgen.frontend.opencl.datatypes import element_of as scalar
from hlsgen.ir import Space

_SCALARS = {
    "BOOL": ir.BOOL, "CHAR_S": ir.I8, "SCHAR": ir.I8, "UCHAR": ir.U8, "SHORT": ir.I16,
    "USHORT": ir.U16, "INT": ir.I32, "UINT": ir.U32, "LONG": ir.I64, "ULONG": ir.U64,
    "HALF": ir.F16, "FLOAT": ir.F32, "DOUBLE": ir.F64,
    # OpenCL reserves these for 128 bits; kernels that use them were written for 64.
    "LONGLONG": ir.I64, "ULONGLONG": ir.U64,
}  # fmt: skip
_SPACES = {1: Space.GLOBAL, 2: Space.LOCAL, 3: Space.CONSTANT}  # clang's `LangAS`
_MOST_MEMBERS = 4096  # `docs/opencl.md` states it
IMAGES_HINT = "pass the pixels as a `__global` array, and index it"


def space_of(type: cindex.Type) -> Space:
    return _SPACES.get(type.get_canonical().get_address_space(), Space.PRIVATE)


def is_named(field: Cursor) -> bool:
    """libclang spells an anonymous member as nothing, or as a description of its type."""
    return bool(field.spelling) and " " not in field.spelling


class Layouts:
    def __init__(self) -> None:
        self._types: dict[int, CType] = {}
        self._records: dict[Cursor, Record] = {}
        self._counts: dict[Cursor, int] = {}

    def convert(self, type: cindex.Type, where: Callable[[], Span]) -> CType:
        key = type.data[0]
        if key not in self._types:
            self._types[key] = self._convert(type.get_canonical(), where)
        return self._types[key]

    def convert_value(self, type: cindex.Type, where: Callable[[], Span]) -> CType:
        """For a parameter `int a[]`, libclang gives the type as written, and not the pointer's."""
        found = self.convert(type, where)
        return Pointer(found.element, space_of(type)) if isinstance(found, Row) else found

    def _convert(self, type: cindex.Type, where: Callable[[], Span]) -> CType:
        kind = type.kind
        if kind.name in _SCALARS:
            return _SCALARS[kind.name]
        match kind:
            case TypeKind.VOID | TypeKind.OCLEVENT:
                return VOID
            case TypeKind.ENUM:
                return self.convert(type.get_declaration().enum_type, where)
            case TypeKind.EXTVECTOR:
                return Vector(scalar(self.convert(type.element_type, where)), type.element_count)
            case TypeKind.POINTER:
                target = type.get_pointee()
                return Pointer(self.convert(target, where), space_of(target))
            case TypeKind.CONSTANTARRAY | TypeKind.INCOMPLETEARRAY:
                return Row(self.convert(type.element_type, where), max(type.get_array_size(), 0))
            case TypeKind.RECORD:
                return self._record(type, where)
        if kind.name.startswith("OCLIMAGE") or kind == TypeKind.OCLSAMPLER:
            raise CompileError("images and samplers are not supported", where(), IMAGES_HINT)
        raise CompileError(f"the type `{type.spelling}` is not supported", where())

    def _count_members(self, type: cindex.Type) -> int:
        """libclang visits them all for each offset. An array counts as one element."""
        type = type.get_canonical()
        if type.kind == TypeKind.CONSTANTARRAY:
            return self._count_members(type.element_type)
        if type.kind != TypeKind.RECORD:
            return 1
        if (declaration := type.get_declaration()) not in self._counts:
            self._counts[declaration] = sum(self._count_members(x.type) for x in type.get_fields())
        return self._counts[declaration]

    def _record(self, type: cindex.Type, where: Callable[[], Span]) -> Record:
        declaration = type.get_declaration()
        if declaration in self._records:
            return self._records[declaration]
        members = list(type.get_fields())
        if any(member.is_bitfield() for member in members):
            raise CompileError("OpenCL C has no bit-fields", where(), "use masks and shifts")
        if self._count_members(type) > _MOST_MEMBERS:
            problem = f"a struct has more than {_MOST_MEMBERS:,} members, with those inside them"
            raise LimitError(problem, where(), "use arrays")
        name = "struct" if declaration.is_anonymous() else declaration.spelling
        record = Record(name, max(type.get_size(), 0), declaration.kind == CursorKind.UNION_DECL)
        self._records[declaration] = record  # before its fields, which may point to it
        for member in members:
            name = member.spelling if is_named(member) else ""
            offset = member.get_field_offsetof() // 8
            record.fields.append(Field(name, self.convert(member.type, where), offset))
        return record
