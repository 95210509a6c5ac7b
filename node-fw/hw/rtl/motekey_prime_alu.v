// The P-256 ALU as eight registers on a bus of 8, 16 or 32 bits. docs/ise.md has the map.
`default_nettype none

module motekey_prime_alu #(
    parameter integer DIGIT = 4,
    parameter integer BUS   = 8
) (
    input  wire           clk,
    input  wire           reset,
    input  wire [    2:0] select,
    input  wire           write,
    input  wire           read,
    input  wire [BUS-1:0] write_data,
    output reg  [BUS-1:0] read_data,
    output wire           busy
);
    localparam [2:0] COMMAND = 0, DATA = 1, SOURCES = 2;

    reg [7:0] sources;
    reg [255:0] buffer;  // a number on its way in or out, lowest word first
    wire [255:0] value_out;
    wire taking, giving, wiping, unused_finishing;

    p256_alu #(
        .DIGIT(DIGIT)
    ) core (
        .clk(clk),
        .reset(reset),
        .start(write && select == COMMAND),
        .opcode(write_data[7:4]),
        .destination(write_data[3:0]),
        .source_a(sources[7:4]),
        .source_b(sources[3:0]),
        .value_in(buffer),
        .value_out(value_out),
        .taking(taking),
        .giving(giving),
        .wiping(wiping),
        .busy(busy),
        .finishing(unused_finishing)
    );

    always @(posedge clk) begin
        if (write && select == SOURCES) sources <= write_data[7:0];
        else if (wiping) sources <= 0;
        if (taking || wiping) buffer <= 0;
        else if (giving) buffer <= value_out;
        else if ((read || write) && select == DATA)
            buffer <= {write ? write_data : {BUS{1'b0}}, buffer[255:BUS]};
    end

    wire [7:0] described;

    motekey_description #(
        .KIND('hA4),
        .M(256),
        .K3(0),
        .K2(0),
        .K1(0)
    ) description (
        .select(select),
        .value (described)
    );

    always @* begin
        read_data = select == DATA ? buffer[BUS-1:0] : 0;
        if (select != DATA) read_data[7:0] = select == COMMAND ? {7'b0, busy} : described;
    end
endmodule

`default_nettype wire
