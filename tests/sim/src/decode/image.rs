//! A loaded module: its outline, and its global variables in device memory.

use std::collections::HashMap;

use super::Place;
use crate::error::{Error, NOT_FOUND, Result, refuse};
use crate::machine::{Buffer, Global, Program};
use crate::ptx::{Module, Space, Variable};

pub struct Image {
    pub module: Module,
    pub memory: Global,
    pub(super) places: HashMap<String, Place>,
}

impl Image {
    pub fn load(module: Module) -> Result<Self> {
        let (mut memory, mut places) = (Global::default(), HashMap::<String, Place>::new());
        for variable in &module.variables {
            let Variable { ref name, space, size, align, .. } = *variable;
            if space == Space::Global {
                let address = Global::fresh_address(align);
                places.insert(name.clone(), Place { space, address, size });
                memory.insert(initialise(variable, address)?);
            }
        }
        Ok(Self { module, memory, places })
    }

    /// Checks and decodes the kernel `name`.
    pub fn decode(&self, name: &str) -> Result<Program> {
        if !self.module.kernels().any(|kernel| kernel == name) {
            return Err(Error::ordinary(NOT_FOUND, format!("no kernel is named `{name}`")));
        }
        super::kernel(self, name).map_err(|error| error.at(format_args!("kernel `{name}`")))
    }
}

fn initialise(variable: &Variable, address: u64) -> Result<Buffer> {
    let Variable { name, space, element, size, initial, .. } = variable;
    if initial.len() * element.bytes() > *size {
        refuse!(INVALID_PTX, "`{name}` has too many initial values");
    }
    let mut buffer = Buffer::new(&format!("`{name}`"), *space, address, *size);
    for (value, bytes) in
        initial.iter().zip(buffer.write(address, *size)?.chunks_mut(element.bytes()))
    {
        bytes.copy_from_slice(&value.to_le_bytes()[..element.bytes()]);
    }
    Ok(buffer)
}
