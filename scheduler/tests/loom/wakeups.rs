//! No wake-up is lost. Pieces of work wait for each other, so a thread that stays away is a deadlock.

use crate::flows::{FAN_OUT, PAIR, Program};
use crate::harness::{Meeting, executor, model, split};
use heddle_scheduler::Mode::{Read, Write};

#[test]
fn a_fork_brings_in_a_helper() {
    model(3, || {
        let meeting = Meeting::of(2);
        Program::new(FAN_OUT, &[]).tick(&executor(1), |job| {
            if job > 0 {
                meeting.attend();
            }
        });
    });
}

#[test]
fn a_fork_on_a_helper_wakes_the_owner() {
    model(2, || {
        let meetings = [Meeting::of(2), Meeting::of(2)];
        let mut program = Program::new(&[&[(1, Write)], &[(0, Write)], &[(0, Read)], &[(0, Read)]], &[0]);
        program.tick(&executor(1), |job| meetings[job / 2].attend());
    });
}

#[test]
fn a_retiring_helper_does_not_miss_the_next_tick() {
    model(2, || {
        let executor = executor(1);
        let mut program = Program::new(PAIR, &[]);
        program.tick(&executor, |_| {});
        let meeting = Meeting::of(2);
        program.tick(&executor, |_| meeting.attend());
    });
}

#[test]
fn a_loop_on_a_helper_wakes_the_owner() {
    model(2, || {
        let executor = executor(1);
        let jobs = Meeting::of(2);
        let ranges = Meeting::of(2);
        Program::new(PAIR, &[0]).tick(&executor, |job| {
            jobs.attend();
            if job == 1 {
                split(&executor, 2).run(|| (), |(), _| ranges.attend());
            }
        });
    });
}

#[test]
fn a_helper_brings_in_another() {
    model(1, || {
        let meeting = Meeting::of(3);
        Program::new(&[&[(0, Read)], &[(0, Read)], &[(0, Read)]], &[]).tick(&executor(2), |_| meeting.attend());
    });
}
