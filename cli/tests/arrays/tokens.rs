//! `generate tokens` gives what `sample_logits` does.

use isorand::array::{Request, sample_logits};
use isorand::distributions::Normal;
use isorand::{Key, Rng, Threefry4x64, f16};

use crate::Folder;

#[test]
fn each_row_has_its_own_seed_step_and_temperature() {
    // These are more logits than are held at a time.
    let (folder, rows, len) = (Folder::new(), 40, 30_000);
    let logits = Rng::new(1).draw_vec(Normal::<f16>::standard(), (rows * len) as usize).unwrap();
    let seeds: Vec<_> = (0..rows).map(|row| u64::MAX - row).collect();
    let temperatures: Vec<_> = (0..rows).map(|row| row as f32 / 10.0).collect();
    let steps: Vec<_> = (0..rows).collect();
    folder.save("halves", &[rows, len], &logits);
    folder.save("doubles", &[rows, len], &logits.iter().map(|x| x.to_f64()).collect::<Vec<_>>());
    folder.save("seeds", &[rows], &seeds);
    folder.save("temperatures", &[rows], &temperatures);
    let request = |i: usize| {
        let key = Key { seed: seeds[i], stream: 2 }.derive(3);
        Request::new(key, steps[i], temperatures[i]).on::<Threefry4x64>()
    };
    let (requests, mut tokens) = (Vec::from_iter((0..40).map(request)), vec![0i64; 40]);
    sample_logits(&logits, &requests, &mut tokens).unwrap();
    for file in ["halves", "doubles"] {
        let call = format!(
            "generate tokens --logits @{file} --seeds @seeds --temperature @temperatures \
             --step '{steps:?}' --stream 2 --derive 3 --generator threefry4x64 --dtype i64"
        );
        assert_eq!(folder.array(&call), (vec![rows], tokens.clone()));
    }
}

#[test]
fn rows_and_settings_are_broadcast() {
    let (folder, logits) = (Folder::new(), [0.5, f32::NEG_INFINITY, 0.0, 0.25]);
    let token = |seed: u64, step| {
        let mut token = [0u32];
        sample_logits(&logits, &[Request::new(seed, step, 1.0)], &mut token).unwrap();
        token[0]
    };
    let call = "generate tokens --logits 0.5,-inf,0,0.25";
    assert_eq!(folder.array(&format!("{call} --seed 7")), (vec![], vec![token(7, 0)]));
    folder.save("steps", &[20, 1], &Vec::from_iter(0..20));
    let expected = (0..20).flat_map(|step| [token(7, step), token(8, step)]).collect();
    assert_eq!(folder.array(&format!("{call} --seeds 7,8 --step @steps")), (vec![20, 2], expected));
    folder.save("none", &[0, 4], &[0f32; 0]);
    assert_eq!(folder.array::<u32>("generate tokens --logits @none --seed 7").0, [0]);
}

#[test]
fn filters_apply_to_each_row_and_bad_rows_may_be_reported() {
    let (folder, mut logits) =
        (Folder::new(), Rng::new(1).draw_vec(Normal::<f32>::standard(), 50 * 30).unwrap());
    let top_k = Vec::from_iter(0..50u64);
    let requests = Vec::from_iter(
        top_k.iter().map(|&k| Request::new(7, k, 1.0).top_k(k).top_p(0.6).min_p(0.4)),
    );
    let mut tokens = vec![0i32; 50];
    sample_logits(&logits, &requests, &mut tokens).unwrap();
    (logits[95], tokens[3]) = (f32::NAN, -1);
    folder.save("logits", &[50, 30], &logits);
    folder.save("k", &[50], &top_k);
    let call = "generate tokens --logits @logits --seed 7 --step @k --top-k @k --top-p 0.6 --min-p 0.4 --dtype i32 --report-bad-rows";
    assert_eq!(folder.array(call), (vec![50], tokens));
    let report = String::from_utf8(folder.run(&format!("$0 {call}")).stderr).unwrap();
    assert!(report.contains("has NaN at index [3, 5]") && report.lines().count() == 1, "{report}");
}

#[test]
fn a_refusal_names_its_cause() {
    let (folder, mut logits) = (Folder::new(), vec![0f32; 200_000]);
    logits[199_997] = f32::NAN;
    folder.save("late", &[100_000, 2], &logits);
    folder.save("masked", &[2, 1], &[0.0, f64::NEG_INFINITY]);
    folder.save("steps", &[2], &[1, -1]);
    folder.save("empty", &[2, 0], &[0f32; 0]);
    let cases = [
        ("@late --seed 1", "--logits @late has NaN at index [99998, 1]"),
        ("@masked --seed 1", "--logits @masked at index [1]: the largest logit must be finite"),
        ("@empty --seed 1", "1 to 2^28"),
        ("1,inf --seed 1", "--logits has inf at index [1]"),
        ("1,2 --seed 1 --temperature 1,-1", "--temperature has -1.0 at index [1]"),
        ("1,2 --seed 1 --top-p 1,0", "--top-p has 0.0 at index [1]"),
        ("1,2 --seed 1 --min-p 2 --report-bad-rows", "--min-p: min_p must be from 0 to 1"),
        ("1,2 --seed 1 --top-k @steps", "--top-k @steps has -1 at index [1]"),
        ("1,2 --seed 1 --step @steps", "--step @steps has -1 at index [1]"),
        ("@masked --seeds 1,2,3", "--seeds has the shape [3]"),
        ("1,2", "--seeds"),
        ("1,2 --seed 1 --seeds 1,2", "together"),
        ("1,2 --seed 1 --count 5", "one token for each row"),
        ("1,2 --seed 1 --dtype f32", "--dtype must be u32"),
    ];
    folder.refuses("generate tokens --logits", &cases);
}
