//! The language of the tables.

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Bool,
    Int32,
    Int64,
    IntOrText,
    Quantity,
    Time,
    Url,
    List(&'static Shape),
    /// Its keys are the user's.
    Map(&'static Shape),
    Struct(&'static [Member]),
}

#[derive(Clone, Copy)]
pub struct Member {
    pub name: &'static str,
    pub shape: Shape,
    marks: u8,
}

#[derive(Clone, Copy)]
pub enum Mark {
    /// A scalar whose zero differs from its absence, as a struct's does unless it is `Always` there.
    Optional,
    /// Knative writes it out even when it is zero.
    Always,
    /// The CRD requires it. Knative always writes it, too.
    Required,
    /// The CRD takes any field inside it.
    Open,
    /// Kubernetes has it and Knative decodes it, but does not support it. The CRD has no such field.
    Unlisted,
    /// Controllers write it, apart from the rest, so it is never filled in.
    Status,
    /// The CRD wants its items to differ in their first member.
    Keyed,
}

impl Member {
    pub const fn new(name: &'static str, shape: Shape) -> Self {
        Self { name, shape, marks: 0 }
    }

    pub const fn marked(self, mark: Mark) -> Self {
        Self { marks: self.marks | 1 << mark as u8, ..self }
    }

    pub fn is(&self, mark: Mark) -> bool {
        self.marks & 1 << mark as u8 != 0
    }

    pub fn is_always_written(&self) -> bool {
        self.is(Mark::Always) || self.is(Mark::Required)
    }

    /// Go's decoder ignores a `null` for any other field.
    pub fn can_be_null(&self) -> bool {
        self.tells_zero_from_absent() || matches!(self.shape, Shape::List(_) | Shape::Map(_))
    }

    pub fn tells_zero_from_absent(&self) -> bool {
        self.is(Mark::Optional) || (matches!(self.shape, Shape::Struct(_)) && !self.is_always_written())
    }
}

impl Shape {
    pub fn members(self) -> &'static [Member] {
        if let Self::Struct(members) = self { members } else { &[] }
    }

    pub fn member(self, name: &str) -> Option<&'static Member> {
        self.members().iter().find(|member| member.name == name)
    }
}

/// `[item]` is a list, `(value)` a map, and `{ name: shape marks, ... }` a struct.
macro_rules! shape {
    ([$item:tt]) => { Shape::List(&shape!($item)) };
    (($value:tt)) => { Shape::Map(&shape!($value)) };
    (@name $word:ident) => { stringify!($word) };
    (@name $text:literal) => { $text };
    ({ $($name:tt: $shape:tt $($mark:ident)*),* $(,)? }) => {
        Shape::Struct(&[$(Member::new(shape!(@name $name), shape!($shape))$(.marked(Mark::$mark))*),*])
    };
    ($named:ident) => { $named };
}

/// Declares shapes by name.
macro_rules! shapes {
    ($($(#[$doc:meta])* $visibility:vis $name:ident = $shape:tt)*) => {
        $($(#[$doc])* $visibility const $name: Shape = {
            #[allow(unused_imports, reason = "not every shape has every part")]
            use $crate::knative::schema::table::{Mark, Member, Shape::*, shape};
            shape!($shape)
        };)*
    };
}

pub(super) use {shape, shapes};
