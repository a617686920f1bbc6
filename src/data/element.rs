//! The element types of a reduction, and its operators on the CPU.

use bytemuck::Pod;

use crate::knob::params::{Dtype, Op};

/// Calls a function that is generic over the element type.
macro_rules! for_dtype {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {
        match $dtype {
            $crate::knob::params::Dtype::I32 => $function::<i32>($($argument),*),
            $crate::knob::params::Dtype::F32 => $function::<f32>($($argument),*),
            $crate::knob::params::Dtype::F64 => $function::<f64>($($argument),*),
        }
    };
}
pub(crate) use for_dtype;

pub trait Element: Pod + Send + Sync + Into<f64> + PartialOrd {
    const DTYPE: Dtype;
    fn from_f64(value: f64) -> Self;
    fn plus(self, other: Self) -> Self;
}

macro_rules! element {
    ($type:ty, $dtype:ident, $plus:expr) => {
        impl Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
        }
    };
}
element!(i32, I32, i32::wrapping_add);
element!(f32, F32, std::ops::Add::add);
element!(f64, F64, std::ops::Add::add);

impl Op {
    /// Saturates to the largest or smallest i32 when converted to one.
    pub fn identity(self) -> f64 {
        match self {
            Self::Sum => 0.0,
            Self::Min => f64::INFINITY,
            Self::Max => f64::NEG_INFINITY,
        }
    }

    pub fn identity_in_cpp(self, dtype: Dtype) -> &'static str {
        match (self, dtype == Dtype::I32) {
            (Self::Sum, _) => "0",
            (Self::Min, true) => "INT_MAX",
            (Self::Max, true) => "INT_MIN",
            (Self::Min, false) => "INFINITY",
            (Self::Max, false) => "-INFINITY",
        }
    }

    pub fn in_cpp(self, dtype: Dtype, a: &str, b: &str) -> String {
        match self {
            Self::Sum if dtype == Dtype::I32 => format!("{a} + unsigned({b})"),
            Self::Sum => format!("{a} + {b}"),
            Self::Min => format!("std::min({a}, {b})"),
            Self::Max => format!("std::max({a}, {b})"),
        }
    }

    /// Combines `values` in type `A`, on 16 independent lanes that the compiler vectorises.
    pub fn fold<T: Copy, A: Element>(self, values: &[T], widen: impl Fn(T) -> A) -> A {
        fn lanes<T: Copy, A: Copy>(
            values: &[T],
            start: A,
            widen: impl Fn(T) -> A,
            combine: impl Fn(A, A) -> A,
        ) -> A {
            let (groups, rest) = values.as_chunks::<16>();
            let mut lanes = [start; 16];
            for group in groups {
                lanes = std::array::from_fn(|lane| combine(lanes[lane], widen(group[lane])));
            }
            lanes.into_iter().chain(rest.iter().map(|&value| widen(value))).fold(start, combine)
        }
        let start = A::from_f64(self.identity());
        match self {
            Self::Sum => lanes(values, start, widen, A::plus),
            Self::Min => lanes(values, start, widen, |a, b| if b < a { b } else { a }),
            Self::Max => lanes(values, start, widen, |a, b| if b > a { b } else { a }),
        }
    }
}

impl Dtype {
    pub fn encode(self, value: f64) -> Vec<u8> {
        fn bytes<T: Element>(value: f64) -> Vec<u8> {
            bytemuck::bytes_of(&T::from_f64(value)).to_vec()
        }
        for_dtype!(self, bytes(value))
    }

    pub fn decode(self, bytes: &[u8]) -> Vec<f64> {
        fn numbers<T: Element>(bytes: &[u8]) -> Vec<f64> {
            bytes
                .chunks_exact(size_of::<T>())
                .map(|one| bytemuck::pod_read_unaligned::<T>(one).into())
                .collect()
        }
        for_dtype!(self, numbers(bytes))
    }

    /// Combines elements in their own type.
    pub fn fold(self, op: Op, bytes: &[u8]) -> f64 {
        fn folded<T: Element>(op: Op, bytes: &[u8]) -> f64 {
            op.fold(&bytemuck::pod_collect_to_vec::<u8, T>(bytes), |x| x).into()
        }
        for_dtype!(self, folded(op, bytes))
    }
}
