//! A profiled tick is tiled like any other, and a tile's cost is divided among its systems.

use crate::*;
use heddle_ecs::{Tiling, Wait};
use heddle_tests::eager_schedule;
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[test]
fn profiled_row_systems_take_turns_as_they_do_unprofiled() {
    let (mut schedule, mut world, calls) = (eager_schedule(1), world_of(2000), Arc::new(Mutex::new(String::new())));
    for name in ['A', 'B'] {
        let calls = calls.clone();
        let note = move |pos: &Pos| {
            if [0, 1999].contains(&pos.0) {
                calls.lock().unwrap().push(name);
            }
        };
        schedule.add(each(note)).unwrap();
    }
    schedule.set_profiling(true);
    for (tiling, expected, wait) in [(Tiling::On, "ABAB", Some(Wait::Tile)), (Tiling::Off, "AABB", None)] {
        schedule.set_tiling(tiling);
        tick(&mut schedule, &mut world, 1);
        assert_eq!(std::mem::take(&mut *calls.lock().unwrap()), expected);
        let report = schedule.tick_report().unwrap();
        assert_eq!(report.critical_path().last().unwrap().wait(), wait.as_ref());
    }
}

#[test]
fn a_tiles_time_goes_to_the_system_that_spends_it() {
    const NAP: Duration = Duration::from_millis(5);
    // Once in each of the eight turns that 2,048 rows take.
    let slow = |pos: &Pos| {
        if pos.0.is_multiple_of(256) {
            std::thread::sleep(NAP);
        }
    };
    for threads in [1, 2] {
        let mut schedule = eager_schedule(threads);
        let disabled = schedule.add(each(travel)).unwrap();
        let tile = [schedule.add(each(steer)).unwrap(), schedule.add(each(slow).named("slow")).unwrap()];
        schedule.set_enabled(disabled, false).unwrap();
        schedule.set_profiling(true);
        tick(&mut schedule, &mut world_of(2048), 1);

        let report = schedule.tick_report().unwrap();
        let slow = report.serial_parts().iter().find(|part| part.name() == "slow").unwrap();
        assert!(slow.time() + slow.loop_time() >= 7 * NAP, "{report}");
        let rows = tile.map(|id| row(&schedule, id));
        assert!(rows.iter().all(|row| (row.updates(), row.entities()) == (1, Some(2048))));
        assert!(rows[0].last_time() + rows[1].last_time() <= row(&schedule, schedule.root()).last_time());
        assert_eq!(row(&schedule, disabled).updates(), 0);
    }
}
