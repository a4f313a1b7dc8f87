//! The linking of the core's functions, as rustc compiled them, into a rendered kernel.

use std::collections::BTreeMap;

use isorand_core::internal::kernel::MAX_WORDS;

use crate::gpu::link::{ROUTINE, Routine, expand, inlined, with_generic_words, with_words};
use crate::{Generator, Philox4x32};

const HEADER: &str = ".version 6.3\n.target sm_75\n.address_size 64\n";

/// Once this many bytes have been copied, the remaining calls stay calls, since the driver would
/// take too long to compile more.
const MAX_INLINED: usize = 1 << 19;

/// A module of `entry` and no more of the `routines` than it needs, since the driver compiles all it has.
///
/// In `entry`, a line `call NAME;` applies the routine of that full name to `%a0` to `%a3`, and sets `%g0`
/// to `%g3`. With `call NAME STEM;` the routine's words are in the numbered registers of that stem.
#[inline]
pub fn link(entry: &str, routines: &BTreeMap<String, Routine>) -> String {
    let philox = [("generator", Routine::generator(Philox4x32::NAME))];
    let (mut shared, mut texts) = (BTreeMap::new(), BTreeMap::new());
    for (name, routine @ Routine { module, symbol }) in routines {
        // Each module numbers its tables and its helpers from 0.
        let own = |text: &str| text.replace("symbol", &format!("{}_symbol", module.name));
        let text = own(&expand(routine.text(), &philox));
        if text.contains("symbol") {
            let items = module.items().filter(|item| !item.starts_with(".visible"));
            let items =
                items.map(|item| item.split_once(HEADER).map_or(item, |(_, tables)| tables));
            shared.entry(module.name).or_insert_with(|| own(&items.collect::<String>()));
        }
        texts.insert(&**name, (inlined(symbol, &text, &["%a", "%g"]), text));
    }

    let (mut kernel, mut called, mut copied) = (String::new(), BTreeMap::new(), 0);
    for line in entry.split_inclusive('\n') {
        let Some(rest) = line.strip_prefix("call ").map(|rest| rest.trim_end_matches([';', '\n']))
        else {
            kernel += line;
            continue;
        };
        let (name, stem) = rest.split_once(' ').unwrap_or((rest, ""));
        let (body, text) = &texts[name];
        // Only a copy can set registers, so a constructor is always one.
        if let Some(body) =
            body.as_ref().filter(|_| copied < MAX_INLINED || text.contains("//@set"))
        {
            copied += body.len();
            kernel += &if stem.is_empty() { body.clone() } else { with_words(body, stem) };
        } else if stem.is_empty() {
            called.entry(name.to_owned()).or_insert_with(|| text.clone());
            kernel += &call(name);
        } else {
            // The words go by way of local memory, which the routine must not read as global.
            let (text, loads) = (with_words(text, "%word"), with_generic_words(text));
            for k in (0..MAX_WORDS).filter(|k| text.contains(&format!("%word{k};"))) {
                kernel += &format!("st.local.b32 [words+{}], {stem}{k};\n", 4 * k);
            }
            kernel += &format!("cvta.local.u64 %a3, words;\n{}", call(&format!("{name}_local")));
            called.insert(format!("{name}_local"), loads);
        }
    }
    if called.keys().any(|name| name.ends_with("_local")) {
        kernel = kernel.replacen(
            "{\n",
            &format!("{{\n.local .align 8 .b8 words[{}];\n", 4 * MAX_WORDS),
            1,
        );
    }
    let mut module = String::from(HEADER);
    module.extend(shared.into_values());
    module.extend(called.iter().flat_map(|(name, text)| [ROUTINE, name, "(", text]));
    module + &kernel
}

#[inline]
fn call(name: &str) -> String {
    let stores =
        (0..4).map(|i| format!(".param .b64 operand{i};\nst.param.b64 [operand{i}], %a{i};\n"));
    let loads = (0..4).map(|i| format!("ld.param.b64 %g{i}, [results+{}];\n", 8 * i));
    let (stores, loads): (String, String) = (stores.collect(), loads.collect());
    format!(
        "{{\n{stores}.param .align 8 .b8 results[32];\n\
        call (results), {name}, (operand0, operand1, operand2, operand3);\n{loads}}}\n"
    )
}
