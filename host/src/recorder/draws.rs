//! Draws of single values.

use isorand_core::internal::each::{MAX_ARGUMENTS, Parametric};
use isorand_core::internal::functions::BuiltIn;

use super::{Site, Term};
use crate::ParameterError;
use crate::array::keyed::Keyed;
use crate::math::with_ieee_defaults;
use crate::uops::Function;

impl<'a> Site<'a, '_> {
    /// A draw of `distribution`.
    pub fn draw(self, distribution: impl BuiltIn) -> Term<'a> {
        self.fixed(&Function::draw(distribution))
    }

    /// A draw of `P`, with an argument of its own dtype for each parameter.
    pub fn given<P: Parametric<Made: Sync>>(self, arguments: &[Term<'a>]) -> Term<'a> {
        let draw = Function::given::<P>();
        self.checked(&draw, arguments, &Self::refusal(draw.name(), P::NAMES))
    }

    /// A draw of `sampler`, with the bits of each argument.
    ///
    /// # Errors
    ///
    /// If the distribution refuses them.
    #[inline]
    pub fn draw_any(
        self,
        sampler: Keyed,
        arguments: [u64; MAX_ARGUMENTS],
    ) -> Result<Term<'a>, ParameterError> {
        with_ieee_defaults(|| Function::draw_any(sampler, arguments)).map(|draw| self.fixed(&draw))
    }

    /// [`given`](Self::given) for any `sampler`. If the arguments are refused, the run fails with `message`.
    #[inline]
    pub fn given_any(self, sampler: Keyed, arguments: &[Term<'a>], message: &str) -> Term<'a> {
        self.checked(&Function::given_any(sampler), arguments, message)
    }

    /// The message for a distribution that refuses one of these `parameters`.
    #[inline]
    pub fn refusal(distribution: &str, parameters: &[&str]) -> String {
        format!("a draw from `{distribution}` was given a bad {}", parameters.join(" or "))
    }

    #[inline]
    pub(crate) fn fixed(self, draw: &Function) -> Term<'a> {
        let (position, key) = (self.position, self.key(1));
        position.recorder.call(draw, &[key.seed, key.stream, position])[0]
    }

    #[inline]
    fn checked(self, draw: &Function, arguments: &[Term<'a>], message: &str) -> Term<'a> {
        let (position, key) = (self.position, self.key(1));
        let constructor = draw.constructor().expect("its parameters are operands");
        let check = position.recorder.call(constructor, arguments)[0];
        check.require(message);
        let operands = [&[key.seed, key.stream, position, check], arguments].concat();
        position.recorder.call(draw, &operands)[0]
    }
}
