//! The webhooks that kn-usher serves: two for the guards, and three in the place of Knative's.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Mutate,
    Validate,
    Defaulting,
    ResourceValidation,
    ConfigValidation,
}

impl Endpoint {
    pub const ALL: [Self; 5] =
        [Self::Mutate, Self::Validate, Self::Defaulting, Self::ResourceValidation, Self::ConfigValidation];

    pub fn path(self) -> &'static str {
        match self {
            Self::Mutate => "/mutate",
            Self::Validate => "/validate",
            Self::Defaulting => "/defaulting",
            Self::ResourceValidation => "/resource-validation",
            Self::ConfigValidation => "/config-validation",
        }
    }

    pub fn is_guard(self) -> bool {
        matches!(self, Self::Mutate | Self::Validate)
    }
}
