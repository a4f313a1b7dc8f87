//! PTX syntax. A module is outlined when it is loaded; a function's body is parsed on first use.

mod body;
mod lexer;
mod module;
mod types;
mod variable;

pub use body::{Instruction, Operand, Statement};
pub use module::{Function, Module};
pub use types::{Kind, Literal, Space, Type};
pub use variable::Variable;
