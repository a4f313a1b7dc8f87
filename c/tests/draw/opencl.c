/* Does what host.c does, on the first device of OpenCL. Its argument is the options of the build. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

/* A case and its results each take 64 bytes. */
enum { SIZE = 64, MOST_CASES = 1 << 17, ROOMS = 1 << 23 };

static void require(cl_int status, const char *step) {
    if (status != CL_SUCCESS) {
        (void)fprintf(stderr, "%s failed with status %d\n", step, status);
        _Exit(1);
    }
}

int main(int count, char **arguments) {
    static char bytes[(size_t)SIZE * MOST_CASES];
    const size_t cases = fread(bytes, SIZE, MOST_CASES, stdin);
    const char *source = "#include \"cases.h\"";
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    cl_int status = CL_SUCCESS;

    require(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, arguments[count - 1], NULL, NULL) != CL_SUCCESS) {
        require(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof bytes, bytes, NULL), "reading the log");
        require(CL_BUILD_PROGRAM_FAILURE, bytes);
    }
    cl_kernel kernel = clCreateKernel(program, "run_all", &status);
    require(status, "finding the kernel");

    cl_mem buffers[] = {
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, SIZE * cases, bytes, NULL),
        clCreateBuffer(context, CL_MEM_READ_WRITE, SIZE * cases, NULL, NULL),
        clCreateBuffer(context, CL_MEM_READ_WRITE, ROOMS, NULL, NULL),
    };
    for (cl_uint k = 0; k < 3; k++) require(clSetKernelArg(kernel, k, sizeof(cl_mem), &buffers[k]), "passing a buffer");
    const size_t alone = 1;
    require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &cases, &alone, 0, NULL, NULL), "the launch");
    require(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, SIZE * cases, bytes, 0, NULL, NULL), "reading the results");
    return fwrite(bytes, SIZE, cases, stdout) != cases;
}
