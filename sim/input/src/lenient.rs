//! From TOML values to structs, forgiving how keys, names, numbers and booleans are spelt, and refusing unknown keys.

use std::fmt::Display;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use toml::Value;

use crate::Mistake;
use crate::names::{find, truth};
use crate::number::{self, Share};
use crate::text::text;

/// Reads a value into a `T`.
pub fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Mistake> {
    read_beside(value, &[])
}

/// The same for a table that may also have the keys `others`, which are skipped.
pub fn read_beside<T: DeserializeOwned>(value: &Value, others: &[&str]) -> Result<T, Mistake> {
    T::deserialize(Lenient { value, name: "", others })
}

#[derive(Clone, Copy)]
struct Lenient<'a> {
    value: &'a Value,
    /// Its key.
    name: &'a str,
    others: &'a [&'a str],
}

impl Lenient<'_> {
    fn scalar(self) -> Result<String, Mistake> {
        match self.value {
            Value::Table(_) | Value::Array(_) => Err(Mistake::anywhere("it takes one value, and no table or list")),
            value => Ok(text(value)),
        }
    }

    fn whole<T: TryFrom<i128> + Display>(self, least: T, most: T) -> Result<T, Mistake> {
        let text = self.scalar()?;
        let whole = number::whole(&text).and_then(|number| number.try_into().ok());
        whole.ok_or_else(|| Mistake::anywhere(format!("{text:?} is not a whole number from {least} to {most}")))
    }
}

macro_rules! whole_numbers {
    ($($deserialize:ident $visit:ident $whole:ty),*) => {$(
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
            visitor.$visit(self.whole(<$whole>::MIN, <$whole>::MAX)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient<'_> {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match self.value {
            Value::Integer(number) => visitor.visit_i64(*number),
            Value::Float(number) => visitor.visit_f64(*number),
            Value::Boolean(truth) => visitor.visit_bool(*truth),
            Value::String(_) | Value::Datetime(_) => visitor.visit_string(text(self.value)),
            Value::Array(items) => visitor.visit_seq(Items(items.iter().enumerate())),
            Value::Table(table) => visitor.visit_map(Entries::of(table.iter().map(|(key, value)| (&**key, value)))),
        }
    }

    whole_numbers!(
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16,
        deserialize_i32 visit_i32 i32, deserialize_i64 visit_i64 i64
    );

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_f64(self.scalar()?.parse::<Share>().map_err(Mistake::anywhere)?.0)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_bool(truth(&self.scalar()?).map_err(Mistake::anywhere)?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_string(self.scalar()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        let name = self.name;
        match self.value {
            Value::Array(_) => self.deserialize_any(visitor),
            Value::Table(_) => Err(Mistake::anywhere(format!(
                "it is a list: write double brackets above each item, as in [[{name}]], or --set {name}.0.KEY=VALUE"
            ))),
            other => Err(Mistake::anywhere(format!("it is a list: write it in brackets, as in [{}]", text(other)))),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        let table = self.value.as_table().ok_or_else(|| Mistake::anywhere("it must be a table of keys"))?;
        let mut entries = Vec::new();
        for (written, value) in table {
            let key = find(written, "key", keys.iter().chain(self.others).copied()).map_err(Mistake::at(written))?;
            entries.extend(keys.contains(&key).then_some((key, value)));
        }
        visitor.visit_map(Entries::of(entries.into_iter()))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        if let Value::Table(table) = self.value {
            let entries = Entries::of(table.iter().map(|(key, value)| (&**key, value)));
            return visitor.visit_enum(MapAccessDeserializer::new(entries));
        }
        let variant = find(&self.scalar()?, self.name, variants.iter().copied()).map_err(Mistake::anywhere)?;
        visitor.visit_enum(StrDeserializer::new(variant))
    }

    serde::forward_to_deserialize_any! {
        char str bytes byte_buf unit unit_struct tuple tuple_struct map identifier ignored_any
    }
}

struct Items<'a>(std::iter::Enumerate<std::slice::Iter<'a, Value>>);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Mistake;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Mistake> {
        let Some((index, value)) = self.0.next() else { return Ok(None) };
        seed.deserialize(Lenient { value, name: "item", others: &[] }).map(Some).map_err(|why| why.within(index))
    }
}

struct Entries<'a>(std::iter::Peekable<std::vec::IntoIter<(&'a str, &'a Value)>>);

impl<'a> Entries<'a> {
    fn of(entries: impl Iterator<Item = (&'a str, &'a Value)>) -> Self {
        Self(entries.collect::<Vec<_>>().into_iter().peekable())
    }
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Mistake;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Mistake> {
        self.0.peek().map(|(key, _)| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value, Mistake> {
        let (name, value) = self.0.next().expect("serde asks for a key before its value");
        seed.deserialize(Lenient { value, name, others: &[] }).map_err(|why| why.within(name))
    }
}
