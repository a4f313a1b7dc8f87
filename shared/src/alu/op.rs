//! The ops, and the dtypes that each takes.

use core::fmt;

use crate::DType;

/// The dtypes that an op is defined for.
#[derive(Clone, Copy)]
pub(super) enum Domain {
    Any,
    Numbers,
    Integers,
    Logic,
    Floats,
    U64,
}

impl Domain {
    pub fn contains(self, dtype: DType) -> bool {
        match self {
            Self::Any => true,
            Self::Numbers => dtype != DType::Bool,
            Self::Integers => dtype != DType::Bool && !dtype.is_float(),
            Self::Logic => !dtype.is_float(),
            Self::Floats => dtype.is_float(),
            Self::U64 => dtype == DType::U64,
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Any => "any dtype",
            Self::Numbers => "an integer or a float",
            Self::Integers => "an integer",
            Self::Logic => "an integer or a bool",
            Self::Floats => "a float",
            Self::U64 => "u64",
        }
    }
}

macro_rules! ops {
    ($($(#[$doc:meta])* $op:ident $name:literal $arity:literal $domain:ident,)*) => {
        /// An operation on one to three values. Integers wrap, and floats round once to nearest even.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {$($(#[$doc])* $op,)*}

        impl Op {
            /// Every op.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$op),*];

            /// Its name in lower case, which is tinygrad's if tinygrad has the op.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$op => $name,)* }
            }

            /// The number of operands.
            pub const fn arity(self) -> usize {
                match self { $(Self::$op => $arity,)* }
            }

            pub(super) const fn domain(self) -> Domain {
                match self { $(Self::$op => Domain::$domain,)* }
            }
        }
    };
}

ops! {
    /// -a, or not a for a bool.
    Neg "neg" 1 Any,
    /// a + b, or a or b for bools.
    Add "add" 2 Any,
    /// a - b.
    Sub "sub" 2 Numbers,
    /// a * b, or a and b for bools.
    Mul "mul" 2 Any,
    /// a / b, toward zero for integers.
    Div "div" 2 Numbers,
    /// The remainder of [`Div`](Self::Div), with the sign of a.
    Mod "mod" 2 Integers,
    /// The larger.
    Max "max" 2 Any,
    /// a < b, as a bool.
    CmpLt "cmplt" 2 Any,
    /// a == b, as a bool.
    CmpEq "cmpeq" 2 Any,
    /// a != b, as a bool.
    CmpNe "cmpne" 2 Any,
    /// a ^ b.
    Xor "xor" 2 Logic,
    /// a & b.
    And "and" 2 Logic,
    /// a | b.
    Or "or" 2 Logic,
    /// a << b.
    Shl "shl" 2 Integers,
    /// a >> b, arithmetic if signed.
    Shr "shr" 2 Integers,
    /// b if the bool a, and otherwise c. It keeps a NaN's bits.
    Where "where" 3 Any,
    /// a * b + c.
    MulAcc "mulacc" 3 Numbers,
    /// The square root.
    Sqrt "sqrt" 1 Floats,
    /// 1 / a.
    Recip "recip" 1 Floats,
    /// 2^a, within 2 ULP.
    Exp2 "exp2" 1 Floats,
    /// The logarithm to base 2, within 2 ULP.
    Log2 "log2" 1 Floats,
    /// e^a, within 2 ULP.
    Exp "exp" 1 Floats,
    /// The natural logarithm, within 2 ULP.
    Ln "ln" 1 Floats,
    /// The sine of a radians, within 2 ULP.
    Sin "sin" 1 Floats,
    /// The cosine of a radians, within 2 ULP.
    Cos "cos" 1 Floats,
    /// a^b, within 1 ULP, with the special cases of IEEE 754's `pow`.
    Pow "pow" 2 Floats,
    /// ln(1 + a), within 2 ULP.
    Ln1p "ln_1p" 1 Floats,
    /// e^a - 1, within 4 ULP.
    ExpM1 "exp_m1" 1 Floats,
    /// The hyperbolic tangent, within 2 ULP.
    Tanh "tanh" 1 Floats,
    /// The largest whole number that is not above a.
    Floor "floor" 1 Floats,
    /// The standard normal's CDF, within 4 ULP.
    NormalCdf "normal_cdf" 1 Floats,
    /// The inverse of the standard normal's CDF, within 2.5 ULP.
    NormalQuantile "normal_quantile" 1 Floats,
    /// Threefry2x32-20 of the counter a under the key b. Word 0 is the low half of each.
    Threefry "threefry" 2 U64,
    /// The value in another dtype.
    Cast "cast" 1 Any,
    /// The bits in another dtype of the same size.
    Bitcast "bitcast" 1 Numbers,
}

impl Op {
    /// The dtype of the result when the last operand is a `dtype`. A cast may choose another.
    pub const fn result(self, dtype: DType) -> DType {
        if matches!(self, Self::CmpLt | Self::CmpEq | Self::CmpNe) { DType::Bool } else { dtype }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
