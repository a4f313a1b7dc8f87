//! Captures, the calls that spoil them, and the launches of their graphs.

use super::calls::*;

const GLOBAL: u32 = 0;
const THREAD_LOCAL: u32 = 1;
const RELAXED: u32 = 2;

const ONES: u64 = 0x0101_0101_0101_0101;

/// Captures `work`, and returns an executable graph.
fn capture(stream: Handle, mode: u32, work: impl FnOnce()) -> std::result::Result<Handle, Status> {
    assert_eq!(cuStreamBeginCapture_v2(stream, mode), SUCCESS);
    work();
    let graph = get(|out| cuStreamEndCapture(stream, out))?;
    let executable = get(|out| cuGraphInstantiateWithFlags(out, graph, 0));
    assert_eq!(cuGraphDestroy(graph), SUCCESS);
    executable
}

fn state(stream: Handle) -> std::result::Result<u32, Status> {
    get(|out| cuStreamIsCapturing(stream, out))
}

/// The status of `call` during a capture, which it must spoil if and only if it fails.
#[track_caller]
fn during(stream: Handle, mode: u32, call: impl FnOnce() -> Status) -> Status {
    let mut status = UNKNOWN;
    let outcome = capture(stream, mode, || status = call());
    assert_eq!(outcome.err(), (status != SUCCESS).then_some(STREAM_CAPTURE_INVALIDATED));
    status
}

fn try_allocate() -> Status {
    allocate(1).err().unwrap_or(SUCCESS)
}

#[test]
fn captured_work_runs_on_each_launch_and_not_before() {
    with_streams([NON_BLOCKING; 2], |[a, b], memory| {
        let (module, add) = load("red.global.add.u64 [%out], 1;").unwrap();
        let live = isorand_sim_live();
        let graph = capture(a, GLOBAL, || {
            assert_eq!([a, b, NULL].map(state), [Ok(1), Ok(0), Ok(0)]);
            assert_eq!(
                [launch(add, a, memory), cuMemsetD8Async(memory + 8, 1, 8, a)],
                [SUCCESS; 2]
            );
        });
        let graph = graph.unwrap();
        assert_eq!((state(a), download(memory)), (Ok(0), Ok([0, 0])));
        // The launches of one graph follow each other, on whatever stream.
        assert_eq!([cuGraphLaunch(graph, a), cuGraphLaunch(graph, b)], [SUCCESS; 2]);
        assert_eq!((download(memory), cuModuleUnload(module)), (Err(ILLEGAL_STATE), ILLEGAL_STATE));
        assert_eq!((cuStreamSynchronize(b), download(memory)), (SUCCESS, Ok([6, ONES])));
        assert_eq!([cuGraphExecDestroy(graph), cuGraphLaunch(graph, a)], [SUCCESS, INVALID_VALUE]);
        assert_eq!(isorand_sim_live(), live);
    });
}

#[test]
fn a_graph_keeps_neither_its_memory_nor_its_module() {
    with_streams([NON_BLOCKING; 2], |[a, _], memory| {
        let (module, store) = load(STORE).unwrap();
        let graph = capture(a, GLOBAL, || assert_eq!(launch(store, a, memory), SUCCESS)).unwrap();
        assert_eq!([cuMemFree_v2(memory), cuGraphLaunch(graph, a)], [SUCCESS, ILLEGAL_ADDRESS]);
        assert_eq!([cuModuleUnload(module), cuGraphLaunch(graph, a)], [SUCCESS, INVALID_HANDLE]);
    });
}

#[test]
fn events_fork_and_join_a_capture() {
    with_streams([NON_BLOCKING; 2], |[a, b], memory| {
        let branches = |second, join: bool| {
            capture(a, GLOBAL, || {
                let steps = [fill(memory, a), follow(b, a), fill(memory, b), fill(second, a)];
                assert_eq!((steps, state(b)), ([SUCCESS; 4], Ok(1)));
                if join {
                    assert_eq!([follow(a, b), fill(memory, a)], [SUCCESS; 2]);
                }
            })
        };
        assert_eq!((branches(memory, false), state(b)), (Err(STREAM_CAPTURE_UNJOINED), Ok(0)));
        assert_eq!(cuGraphLaunch(branches(memory + 16, true).unwrap(), a), SUCCESS);
        assert_eq!(cuGraphLaunch(branches(memory + 15, true).unwrap(), a), ILLEGAL_STATE);
    });
}

#[test]
fn no_order_crosses_the_edge_of_a_capture() {
    with_streams([NON_BLOCKING; 2], |[a, b], _| {
        assert_eq!(during(a, RELAXED, || follow(a, b)), STREAM_CAPTURE_ISOLATION);
        assert_eq!(during(a, RELAXED, || follow(NULL, a)), STREAM_CAPTURE_IMPLICIT);
        assert_eq!(during(a, RELAXED, || cuEventSynchronize(record(a))), CAPTURED_EVENT);
        let merge = || during(b, RELAXED, || follow(b, a));
        assert_eq!(during(a, RELAXED, merge), STREAM_CAPTURE_MERGE);
        let mut stale = NULL;
        capture(a, GLOBAL, || stale = record(a)).unwrap();
        assert_eq!(cuStreamWaitEvent(b, stale, 0), CAPTURED_EVENT);
    });
}

#[test]
fn a_capturing_stream_cannot_be_waited_for_in_any_mode() {
    with_streams([NON_BLOCKING; 2], |[a, _], memory| {
        assert_eq!(during(a, RELAXED, || cuStreamSynchronize(a)), STREAM_CAPTURE_UNSUPPORTED);
        let outcome = capture(a, RELAXED, || {
            assert_eq!(cuCtxSynchronize(), STREAM_CAPTURE_UNSUPPORTED);
            assert_eq!((state(a), fill(memory, a)), (Ok(2), STREAM_CAPTURE_INVALIDATED));
        });
        assert_eq!((outcome, fill(memory, a)), (Err(STREAM_CAPTURE_INVALIDATED), SUCCESS));
        assert_eq!(isorand_sim_misuses(), 2);
    });
}

#[test]
fn the_legacy_stream_is_out_of_use_while_a_blocking_one_captures() {
    with_streams([NON_BLOCKING; 2], |[a, _], memory| {
        let blocking = stream(BLOCKING);
        capture(blocking, GLOBAL, || assert_eq!(state(NULL), Err(STREAM_CAPTURE_IMPLICIT)))
            .unwrap();
        assert_eq!(isorand_sim_misuses(), 0);
        assert_eq!(during(blocking, RELAXED, || fill(memory, NULL)), STREAM_CAPTURE_IMPLICIT);
        assert_eq!(during(PER_THREAD, RELAXED, || fill(memory, NULL)), STREAM_CAPTURE_IMPLICIT);
        assert_eq!(during(a, GLOBAL, || fill(memory, NULL)), SUCCESS);
        assert_eq!(cuStreamBeginCapture_v2(NULL, GLOBAL), STREAM_CAPTURE_UNSUPPORTED);
    });
}

#[test]
fn each_potentially_unsafe_call_needs_the_relaxed_mode() {
    with_streams([NON_BLOCKING; 2], |[a, b], memory| {
        let (event, module) = (record(b), load("").unwrap().0);
        let [first, second] = [1; 2].map(|size| allocate(size).unwrap());
        let calls: [&dyn Fn() -> Status; 8] = [
            &try_allocate,
            &|| cuMemFree_v2(first),
            &|| get(|out| cuMemAllocAsync(out, 1, b)).err().unwrap_or(SUCCESS),
            &|| cuMemFreeAsync(second, b),
            &|| load("").map_or_else(|(status, _)| status, |_| SUCCESS),
            &|| cuStreamSynchronize(b),
            &|| cuEventSynchronize(event),
            &|| download(memory).err().unwrap_or(SUCCESS),
        ];
        for call in calls {
            let statuses = [GLOBAL, RELAXED].map(|mode| during(a, mode, call));
            assert_eq!(statuses, [STREAM_CAPTURE_UNSUPPORTED, SUCCESS]);
        }
        // No mode allows an unload.
        let statuses = [GLOBAL, RELAXED].map(|mode| during(a, mode, || cuModuleUnload(module)));
        assert_eq!(statuses, [STREAM_CAPTURE_UNSUPPORTED; 2]);
    });
}

#[test]
fn the_modes_of_the_capture_and_of_the_thread_decide() {
    let allocate_in = |wanted| {
        let mut mode = wanted;
        assert_eq!((cuThreadExchangeStreamCaptureMode(Some(&mut mode)), mode), (SUCCESS, GLOBAL));
        let status = try_allocate();
        assert_eq!((cuThreadExchangeStreamCaptureMode(Some(&mut mode)), mode), (SUCCESS, wanted));
        status
    };
    with_streams([NON_BLOCKING; 2], |[a, _], _| {
        let modes = [GLOBAL, THREAD_LOCAL, RELAXED];
        for (captured, calling) in modes.into_iter().flat_map(|x| modes.map(|y| (x, y))) {
            let here = during(a, captured, || allocate_in(calling));
            let there = during(a, captured, || on_another_thread(|| allocate_in(calling)));
            assert_eq!(here == SUCCESS, [captured, calling].contains(&RELAXED));
            assert_eq!(there == SUCCESS, [captured, calling] != [GLOBAL; 2]);
        }
    });
}

#[test]
fn a_capture_ends_where_it_began() {
    with_streams([NON_BLOCKING; 2], |[a, b], _| {
        let end = |stream| get(|out| cuStreamEndCapture(stream, out)).err().unwrap_or(SUCCESS);
        assert_eq!(end(a), ILLEGAL_STATE);
        assert_eq!(during(a, GLOBAL, || follow(b, a) | end(b)), STREAM_CAPTURE_UNMATCHED);
        let elsewhere = || on_another_thread(|| end(a));
        assert_eq!(during(a, GLOBAL, elsewhere), STREAM_CAPTURE_WRONG_THREAD);
        let begin = || cuStreamBeginCapture_v2(a, RELAXED);
        assert_eq!([begin(), begin(), elsewhere()], [SUCCESS, ILLEGAL_STATE, SUCCESS]);
        assert_eq!([begin(), cuStreamDestroy_v2(a), cuCtxSynchronize()], [SUCCESS; 3]);
    });
}

#[test]
fn a_captured_allocation_is_made_by_each_launch() {
    with_streams([NON_BLOCKING; 2], |[a, _], memory| {
        let launches = |frees: bool| {
            let graph = capture(a, GLOBAL, || {
                let scratch = get(|out| cuMemAllocAsync(out, 16, a)).unwrap();
                assert_eq!(fill(scratch, a) | cuMemcpyDtoDAsync_v2(memory, scratch, 8, a), SUCCESS);
                assert!(!frees || cuMemFreeAsync(scratch, a) == SUCCESS);
            });
            [graph.unwrap(); 2].map(|graph| cuGraphLaunch(graph, a))
        };
        assert_eq!([true, false].map(launches), [[SUCCESS; 2], [SUCCESS, INVALID_VALUE]]);
        assert_eq!((cuStreamSynchronize(a), download(memory)), (SUCCESS, Ok([ONES, 0])));
        assert_eq!(during(a, GLOBAL, || cuMemFreeAsync(memory, a)), INVALID_VALUE);
    });
}
