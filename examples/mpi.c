// SPDX-License-Identifier: MIT
/*
 * Pi as an integral, shared among MPI ranks. Each rank has a device of its own, made of the cores
 * that it was given.
 *
 *	mpicc examples/mpi.c -lOpenCL -o pi
 *	mica run mpirun -n 2 ./pi
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <err.h>
#include <mpi.h>
#include <stdio.h>

#define ITEMS 1024
#define STEPS 4096

static const char *source =
	"kernel void integrate(global double *sums, int steps, int ranks)\n"
	"{\n"
	"	double width = 1.0 / (ranks * get_global_size(0) * steps), sum = 0;\n"
	"\n"
	"	for (int i = 0; i < steps; i++) {\n"
	"		double x = (get_global_id(0) * steps + i + 0.5) * width;\n"
	"\n"
	"		sum += 4 / (1 + x * x) * width;\n"
	"	}\n"
	"	sums[get_global_linear_id()] = sum;\n"
	"}\n";

static cl_int status;

#define CHECK(call) ((status = (call)) ? errx(1, "%s gave %d", #call, status) : (void)0)
#define CREATE(object, call) ((object = (call)) ? (void)0 : errx(1, "%s gave %d", #call, status))

static double integrate_share(cl_device_id device, int rank, int ranks)
{
	size_t items = ITEMS, first = (size_t)rank * ITEMS;
	double sums[ITEMS], share = 0;
	cl_command_queue queue;
	cl_context context;
	cl_program program;
	cl_kernel kernel;
	cl_mem buffer;

	CREATE(context, clCreateContext(NULL, 1, &device, NULL, NULL, &status));
	CREATE(queue, clCreateCommandQueueWithProperties(context, device, NULL, &status));
	CREATE(program, clCreateProgramWithSource(context, 1, &source, NULL, &status));
	/* The first rank compiles, and those that share its cache find the result there. */
	if (rank != 0)
		MPI_Barrier(MPI_COMM_WORLD);
	CHECK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
	if (rank == 0)
		MPI_Barrier(MPI_COMM_WORLD);

	CREATE(kernel, clCreateKernel(program, "integrate", &status));
	CREATE(buffer, clCreateBuffer(context, 0, sizeof(sums), NULL, &status));
	CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
	CHECK(clSetKernelArg(kernel, 1, sizeof(int), &(int){ STEPS }));
	CHECK(clSetKernelArg(kernel, 2, sizeof(ranks), &ranks));
	CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &items, NULL, 0, NULL, NULL));
	CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(sums), sums, 0, NULL, NULL));
	for (int i = 0; i < ITEMS; i++)
		share += sums[i];

	CHECK(clReleaseMemObject(buffer));
	CHECK(clReleaseKernel(kernel));
	CHECK(clReleaseProgram(program));
	CHECK(clReleaseCommandQueue(queue));
	CHECK(clReleaseContext(context));
	return share;
}

int main(int argc, char **argv)
{
	cl_platform_id platform;
	cl_device_id device;
	double share, pi;
	int rank, ranks;
	cl_uint units;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(units), &units, NULL));
	printf("rank %d: %u compute units\n", rank, units);

	share = integrate_share(device, rank, ranks);
	MPI_Reduce(&share, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
	if (rank == 0)
		printf("pi = %.10f\n", pi);
	MPI_Finalize();
	return 0;
}
