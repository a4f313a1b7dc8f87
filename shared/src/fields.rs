//! Serde's traits for a plain struct, in the format that its derive macros give. Those macros would take longer to build
//! than this whole crate.

use core::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, Visitor};

/// Reads the name or the number of a field, and gives the name if it is among these.
#[derive(Clone, Copy, Debug)]
pub struct FieldName(pub &'static [&'static str]);

impl<'de> DeserializeSeed<'de> for FieldName {
    type Value = Option<&'static str>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for FieldName {
    type Value = Option<&'static str>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the name of a field")
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
        Ok(usize::try_from(number).ok().and_then(|number| self.0.get(number).copied()))
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self::Value, E> {
        self.visit_bytes(name.as_bytes())
    }

    fn visit_bytes<E: Error>(self, name: &[u8]) -> Result<Self::Value, E> {
        Ok(self.0.iter().copied().find(|own| own.as_bytes() == name))
    }
}

/// Implements `Serialize` and `Deserialize` for a struct that has these fields.
#[doc(hidden)]
#[macro_export]
macro_rules! __serde_struct {
    ($type:ident { $($field:ident),* }) => {
        const _: () = {
            use serde::de::{self, Error as _};
            use serde::ser::SerializeStruct as _;

            const FIELDS: &[&str] = &[$(stringify!($field)),*];

            impl serde::Serialize for $type {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    let mut fields = serializer.serialize_struct(stringify!($type), FIELDS.len())?;
                    $(fields.serialize_field(stringify!($field), &self.$field)?;)*
                    fields.end()
                }
            }

            impl<'de> serde::Deserialize<'de> for $type {
                fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    deserializer.deserialize_struct(stringify!($type), FIELDS, Fields)
                }
            }

            struct Fields;

            impl<'de> de::Visitor<'de> for Fields {
                type Value = $type;

                fn expecting(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
                    f.write_str(concat!("struct ", stringify!($type)))
                }

                fn visit_seq<A: de::SeqAccess<'de>>(self, mut values: A) -> Result<$type, A::Error> {
                    Ok($type { $($field: values.next_element()?.ok_or_else(|| A::Error::missing_field(stringify!($field)))?),* })
                }

                fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<$type, A::Error> {
                    $(let mut $field = None;)*
                    while let Some(name) = entries.next_key_seed($crate::internal::FieldName(FIELDS))? {
                        match name {
                            $(Some(name @ stringify!($field)) => if $field.replace(entries.next_value()?).is_some() {
                                return Err(A::Error::duplicate_field(name));
                            })*
                            _ => _ = entries.next_value::<de::IgnoredAny>()?,
                        }
                    }
                    Ok($type { $($field: $field.ok_or_else(|| A::Error::missing_field(stringify!($field)))?),* })
                }
            }
        };
    };
}

pub use __serde_struct as serde_struct;
