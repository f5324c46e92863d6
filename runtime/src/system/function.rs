//! Functions and closures as systems and as run conditions.

use super::body::{CallPoint, Callable, SystemBody, Verdict};
use super::config::{Code, IntoSystem, SystemConfig};
use crate::base::SystemResult;
use crate::system::param::{ReadOnlyParam, SystemParam};
use std::any::{type_name, type_name_of_val};
use std::marker::PhantomData;

pub trait SealedOutput {}

/// What a system may return: nothing, or a `Result<(), E>`.
#[diagnostic::on_unimplemented(message = "a system cannot return `{Self}`: only `()` or a `Result<(), E>`")]
pub trait SystemOutput: SealedOutput + 'static {
    #[doc(hidden)]
    fn into_result(self) -> SystemResult;
}

impl SealedOutput for () {}

impl SystemOutput for () {
    #[inline(always)]
    fn into_result(self) -> SystemResult {
        Ok(())
    }
}

impl<E> SealedOutput for Result<(), E> {}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>> + 'static> SystemOutput for Result<(), E> {
    #[inline(always)]
    fn into_result(self) -> SystemResult {
        self.map_err(Into::into)
    }
}

/// Names `!`, the output of `|| panic!()`, on stable Rust.
pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

type Never = <fn() -> ! as Returns>::Output;

impl SealedOutput for Never {}

impl SystemOutput for Never {
    fn into_result(self) -> SystemResult {
        self
    }
}

/// A function whose arguments are all system parameters. `M` is its signature.
pub trait ParamFn<M>: Send + 'static {
    type Params: SystemParam;
    type Output;

    fn call(&mut self, params: <Self::Params as SystemParam>::Item<'_>) -> Self::Output;
}

macro_rules! param_fn {
    ($($P:ident $p:ident),*) => {
        // The first bound infers the parameters; the second lets them borrow for any time.
        impl<Func, Output, $($P: SystemParam),*> ParamFn<fn($($P),*) -> Output> for Func
        where
            Func: Send + 'static,
            for<'f> &'f mut Func: FnMut($($P),*) -> Output + FnMut($($P::Item<'_>),*) -> Output,
        {
            type Params = ($($P,)*);
            type Output = Output;

            #[inline]
            fn call(&mut self, ($($p,)*): ($($P::Item<'_>,)*)) -> Output {
                // Picks the second bound.
                #[allow(clippy::too_many_arguments)]
                #[inline(always)]
                fn call<Output, $($P),*>(mut function: impl FnMut($($P),*) -> Output, $($p: $P),*) -> Output {
                    function($($p),*)
                }
                call(self, $($p),*)
            }
        }
    };
}

heddle_storage::for_tuples!(param_fn);

/// A function, and how its output becomes an [`Verdict`].
struct Function<Func, M, Judge> {
    function: Func,
    judge: Judge,
    signature: PhantomData<fn() -> M>,
}

impl<Func: ParamFn<M>, M: 'static, Judge: Fn(Func::Output) -> Verdict + Send + 'static> Callable
    for Function<Func, M, Judge>
{
    type Params = Func::Params;

    #[inline]
    fn call(&mut self, _: CallPoint, params: <Self::Params as SystemParam>::Item<'_>) -> Verdict {
        (self.judge)(self.function.call(params))
    }

    /// Only functions and closures are both callable and without size. A closure may still own a token of no size
    /// that stands for exclusive access, so the two must be told apart, and only the type's name does that. If the
    /// compiler ever names closures otherwise, nothing counts as a plain function.
    fn is_plain_function() -> bool {
        let names_closure = |name: &str| name.contains("{{closure}}");
        size_of::<Self>() == 0 && names_closure(type_name_of_val(&|| ())) && !names_closure(type_name::<Func>())
    }
}

fn code<Func: ParamFn<M>, M: 'static>(
    function: Func,
    judge: impl Fn(Func::Output) -> Verdict + Send + Sync + 'static,
) -> Code {
    Code::of::<Func>(SystemBody::calling(Function { function, judge, signature: PhantomData }))
}

/// Tells the implementations of [`IntoSystem`] apart.
pub struct IsFunction<M>(PhantomData<M>);

#[diagnostic::do_not_recommend]
impl<Func: ParamFn<M, Output: SystemOutput>, M: 'static> IntoSystem<IsFunction<M>> for Func {
    fn into_system(self) -> SystemConfig {
        code(self, |output| output.into_result().map(|()| true)).into()
    }
}

/// A function that decides whether a system or group runs: it takes parameters that only read, and returns `bool`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a run condition",
    note = "a run condition returns `bool` and only reads: `|paused: Res<Paused>| !paused.0`"
)]
pub trait Condition<M> {
    #[doc(hidden)]
    fn into_code(self) -> Code;
}

#[diagnostic::do_not_recommend]
impl<Func: ParamFn<M, Output = bool, Params: ReadOnlyParam>, M: 'static> Condition<M> for Func {
    fn into_code(self) -> Code {
        code(self, Ok)
    }
}
