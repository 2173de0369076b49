import pytest

from hlsgen import ir
from hlsgen.ir.verify import verify

PARAMETERS = ", ".join(f"{type}_: {type}" for type in ir.TYPES)
LOOP = "for i in range(i32_):\n  "


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("y = u8_ + u8_", "i32"),
        ("y = u32_ + u8_", "u32"),
        ("y = u32_ + i8_", "i64"),
        ("y = u64_ + u8_", "u64"),
        ("y = u8_ << u64_", "i32"),
        ("y = 1 << u64_", "u64"),
        ("y = bool_ + bool_", "i32"),
        ("y = bool_ ^ True", "bool"),
        ("y = i64_ * f16_", "f16"),
        ("y = f16_ + f64_", "f64"),
        ("y = u8_ + 300", "i32"),
        ("y = u8_ + 2**31", "u32"),
        ("y = i32_ & 0xFFFFFFFF", "i64"),
        ("y = u32_ + -1", "i64"),
        ("y = 2**63", "u64"),
        ("y = i64_ * 0.5", "f32"),
        ("y = u32_ + np.int8(1)", "i64"),
        ("y = (1, 2**31)[i32_]", "u32"),
        ("y = (-1, 2**31)[i32_]", "i64"),
        ("y = (1, 0.5)[i32_]", "f32"),
        ("y = u64_ + (1 if bool_ else 2) * 3", "u64"),
        ("y = f16_ * (1 - (0.1 if bool_ else 0.2))", "f16"),
        ("y = i32_ if bool_ else u32_", "i64"),
        ("y: u8 = 0\ny += i64_", "u8"),
        (f"y = 0\n{LOOP}y += f16_", "f16"),
        (f"y = 0\n{LOOP}y = y * 31 + u32_", "u32"),
        (f"y = 1\n{LOOP}y *= 100000", "i32"),
        (f"y = 0\n{LOOP}y += 0.5", "f32"),
        (f"y = z = 0\n{LOOP}y = z * 2; z = u64_", "u64"),
        (f"y = z = 0\n{LOOP}y = z / i32_; z = f64_", "f64"),
        ("y = 0\nfor y in range(u32_, 0, -1):\n  pass", "u32"),
    ],
)
def test_result_has_the_type_that_the_table_gives(task, code, expected):
    program = task(PARAMETERS, f"{code}\nprint(type(y)(y))").program
    verify(program)
    assert repr(program.body.ops[-1].args[0].type) == expected
